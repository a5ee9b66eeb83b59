package dev.belljar.approval;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Storage;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Path;
import java.util.List;

/** A real engine that asks, with both sides of its approvals. Arguments that have {@code code} are Python's. */
final class Desk implements AutoCloseable {
    final Jar jar;
    final Approvals approvals;

    Desk(Settings settings) {
        jar = new Jar(settings);
        approvals = jar.engine().approvals();
    }

    static Settings in(Path data) {
        return Storage.settings(Jar.Kind.FORKED.settings(), data);
    }

    static ObjectNode shell(String command) {
        return Json.object().put("command", command);
    }

    static ObjectNode python(String code) {
        return Json.object().put("code", code);
    }

    static ObjectNode with(String id, ObjectNode arguments) {
        return arguments.deepCopy().put("approval_id", id);
    }

    ObjectNode call(ObjectNode arguments) {
        return call(arguments, ToolCall.by(Caller.LOCAL));
    }

    ObjectNode call(ObjectNode arguments, ToolCall call) {
        return jar.engine()
                .tools()
                .call(arguments.has("code") ? ToolNames.PYTHON : ToolNames.SHELL, arguments, call)
                .toJson();
    }

    BelljarException refusal(ObjectNode arguments) {
        var refusal = catchThrowableOfType(BelljarException.class, () -> call(arguments));
        assertThat(refusal).as("the refusal of %s", arguments).isNotNull();
        return refusal;
    }

    /** The id of the approval that the call is refused for. */
    String request(ObjectNode arguments) {
        var refusal = refusal(arguments);
        assertThat(refusal).isInstanceOf(ConfirmationRequired.class);
        return ((ConfirmationRequired) refusal).approvalId();
    }

    /** The same arguments, with an approval. */
    ObjectNode approved(ObjectNode arguments, boolean forSession) {
        String id = request(arguments);
        var _ = approvals.approve(Approver.OPERATOR, id, forSession);
        return with(id, arguments);
    }

    List<String> pending() {
        return approvals.pending(Approver.OPERATOR).stream().map(Approval::id).toList();
    }

    @Override
    public void close() {
        jar.close();
    }
}
