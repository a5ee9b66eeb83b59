package dev.belljar.api;

import static dev.belljar.api.Fixture.refused;
import static dev.belljar.api.Fixture.unconfirmed;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.account.Scope;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.ErrorCode;
import dev.belljar.client.ModelTools;
import dev.belljar.testing.Server;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("toolbox")
class ClientOverHttpTest implements RunContract, FileContract, ConfirmationContract, ReceiptContract {
    private static Server server;
    private static BelljarClient belljar;
    private static BelljarClient approver;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start(Fixture.settings().entrySet().stream()
                .map(setting -> "--" + setting.getKey() + "=" + setting.getValue())
                .toArray(String[]::new));
        belljar = connect(server.key());
        approver = connect(server.newKey("test", Scope.APPROVE));
    }

    @AfterAll
    static void stop() throws Exception {
        belljar.close();
        approver.close();
        server.close();
    }

    @Override
    public BelljarClient belljar() {
        return belljar;
    }

    @Override
    public BelljarClient approver() {
        return approver;
    }

    @Test
    void aKeyThatCallsToolsCannotApprove() {
        String id = unconfirmed(() -> newProject().shell("ls"));
        refused(ErrorCode.FORBIDDEN, () -> belljar.approvals().approve(id));
    }

    @Test
    void aWrongKeyIsTheApplicationsTroubleNotTheModels() {
        try (var stranger = connect("wrong")) {
            refused(ErrorCode.UNAUTHORIZED, stranger::tools);
            refused(ErrorCode.UNAUTHORIZED, () -> ModelTools.of(stranger).call("file_list", "{}"));
        }
    }

    @Test
    void closingCancelsTheCallsUnderWay() {
        var own = connect(server.key());
        assertThatThrownBy(() -> own.project("closing")
                        .execute(ENDLESS.withStdoutListener(_ -> Thread.startVirtualThread(own::close))))
                .isInstanceOf(CancellationException.class);
        assertThatThrownBy(own::tools).hasMessage("The client is closed.");
    }

    private static BelljarClient connect(String key) {
        return BelljarClient.connect(server.uri("/").toString(), key);
    }
}
