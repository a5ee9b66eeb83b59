package dev.belljar.adapters;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.belljar.client.BelljarClient;
import dev.belljar.client.ConfirmationRequiredException;
import dev.belljar.client.Language;
import dev.belljar.client.ModelReply;
import dev.belljar.client.PythonRequest;
import dev.belljar.client.ToolInfo;
import dev.belljar.langchain4j.BelljarCodeExecutionEngine;
import dev.belljar.langchain4j.BelljarToolProvider;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.model.chat.request.json.JsonRawSchema;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.Result;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.tool.ToolProviderRequest;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(RealServer.Shared.class)
class LangChain4jTest {
    interface Assistant {
        Result<String> chat(@UserMessage String message, InvocationParameters parameters);
    }

    interface Later {
        CompletableFuture<String> chat(String message);
    }

    private final BelljarClient belljar;
    private final BelljarClient approver;
    private final BelljarToolProvider provider;

    LangChain4jTest(RealServer server) {
        approver = server.approver;
        belljar = server.client;
        provider = BelljarToolProvider.of(belljar)
                .withUser(request -> request.invocationParameters().get("user"));
    }

    @Test
    void aModelIsOfferedTheCatalogueAndRunsCodeAsTheApplicationsUser() throws IOException {
        var model = new LangChain4jScript("code_execute", "{\"language\": \"sh\", \"code\": \"echo 42 | tee a\"}");
        var answer = chat(model, provider, Map.of("user", "lin"));
        assertThat(answer.content()).contains("42\n", "Changed files (run_id ");
        assertThat(((ModelReply) answer.toolExecutions().get(0).resultObject()).result())
                .isPresent();
        assertThat(belljar.forUser("lin").project().readString("a")).isEqualTo("42\n");

        var offered = model.requests.get(0).toolSpecifications();
        assertThat(offered)
                .extracting(ToolSpecification::name)
                .containsExactlyInAnyOrderElementsOf(
                        belljar.tools().stream().map(ToolInfo::name).toList());
        var execute = offered.stream()
                .filter(tool -> tool.name().equals("code_execute"))
                .findAny()
                .orElseThrow();
        assertThat(execute.parameters().required()).containsExactly("language", "code");
        assertThat(execute.toJson()).contains("javascript", "input_files", "The whole program.");
        assertThat(offered)
                .flatExtracting(tool -> tool.parameters().properties().values())
                .doesNotHaveAnyElementsOfTypes(JsonRawSchema.class);
    }

    @Test
    void anAsynchronousServiceCallsToolsToo() {
        var later = AiServices.builder(Later.class)
                .chatModel(new LangChain4jScript("iliad_code_sandbox", "{\"language\": \"sh\", \"code\": \"echo 42\"}"))
                .toolProvider(BelljarToolProvider.of(belljar))
                .build();
        assertThat(later.chat("Go.").join()).contains("stdout:\n42");
    }

    @Test
    void cancellingAnAsynchronousCallKillsItsRun() throws InterruptedException {
        var user = belljar.forUser("kim");
        var session = user.session("default");
        var approval = catchThrowableOfType(ConfirmationRequiredException.class, () -> session.run("1"));
        approver.approvals().approveSession(approval.approvalId());
        session.run(PythonRequest.of("1").withApproval(approval.approvalId()));

        var request = ToolExecutionRequest.builder()
                .name("execute_python")
                .arguments("{\"code\": \"begun = 1; import time; time.sleep(59)\", \"timeout\": 60}")
                .build();
        var call = BelljarToolProvider.of(user)
                .provideTools(new ToolProviderRequest("chat", dev.langchain4j.data.message.UserMessage.from("Go.")))
                .toolExecutorByName(request.name())
                .executeAsync(request, InvocationContext.builder().build());
        while (!user.sessions().get(0).busy()) {
            Thread.sleep(10);
        }
        call.cancel(true);
        assertThat(session.run("1").variables()).isEmpty();
    }

    @Test
    void aRefusalIsTextThatIsMarkedAsAnError() {
        var model = new LangChain4jScript("execute_shell_command", "{\"command\": \"ls\"}");
        assertThat(chat(model, provider, Map.of("user", "max")).content())
                .contains("confirmation_required", "approval_id");
        assertThat(model.result().isError()).isTrue();
    }

    @Test
    void aRequestWithNoUserNeverActsAsTheAccount() {
        var model = new LangChain4jScript("file_list", "{}");
        assertThatThrownBy(() -> chat(model, provider, Map.of())).hasMessageContaining("names no Belljar user");
        assertThat(model.requests).isEmpty();
    }

    @Test
    void picturesReachTheModelOnlyWhenAskedFor() throws IOException {
        var png = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(2, 2, BufferedImage.TYPE_INT_RGB), "png", png);
        belljar.forUser("pia").project().write("a.png", png.toByteArray());
        var model = new LangChain4jScript("file_read", "{\"path\": \"a.png\"}");
        chat(model, provider, Map.of("user", "pia"));
        assertThat(model.result().hasSingleText()).isTrue();
        assertThat(model.result().text()).contains("cannot be passed on");
        chat(model, provider.withImages(), Map.of("user", "pia"));
        assertThat(model.result().contents()).hasSize(2).last().isInstanceOf(ImageContent.class);
    }

    @Test
    void theEngineAnswersWithOutputFailuresAndRefusals() {
        var user = belljar.forUser("eve");
        var engine = BelljarCodeExecutionEngine.of(user, Language.PYTHON);
        assertThat(engine.execute("print(6 * 7); 1 / 0")).contains("42\n", "ZeroDivisionError");
        assertThat(engine.withTimeout(Duration.ofDays(1)).execute("1")).contains("invalid_argument", "timeout");
        user.project("p").write("n", "seven");
        assertThat(engine.withProject("p").execute("print(open('n').read())")).contains("seven");
    }

    private static Result<String> chat(LangChain4jScript model, BelljarToolProvider tools, Map<String, Object> given) {
        return AiServices.builder(Assistant.class)
                .chatModel(model)
                .toolProvider(tools)
                .build()
                .chat("Go.", InvocationParameters.from(given));
    }
}
