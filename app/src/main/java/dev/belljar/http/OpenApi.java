package dev.belljar.http;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Version;
import dev.belljar.lasting.Activity;
import dev.belljar.record.RunDetail;
import dev.belljar.record.UsageReport;
import dev.belljar.session.SessionInfo;
import dev.belljar.tool.api.Schemas;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolSpec;
import dev.belljar.workspace.versions.RunChanges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;

/** The OpenAPI 3.1 document: the fixed routes of {@code openapi.json} and {@code openapi/}, and an operation for each tool. */
final class OpenApi {
    private static final String RESULT = "The result. A program that fails or times out is a result too. With Accept: "
            + EventStream.TYPE + ", the events `stdout` and `stderr` come first, and then one `result` or `error`.";

    private static final ObjectNode FIXED = fixedPart();

    private OpenApi() {}

    static ObjectNode document(List<ToolSpec> tools, ObjectNode runCodeRequest) {
        var document = FIXED.deepCopy();
        document.withObject("/info").put("version", Version.CURRENT);
        var codes = document.withArray("/components/schemas/ErrorDetail/properties/code/examples");
        for (var code : ErrorCode.values()) {
            codes.add(code.wireName());
        }
        document.withObject("/components/schemas")
                .<ObjectNode>set("RunCodeRequest", runCodeRequest)
                .<ObjectNode>set("Session", Schemas.output(SessionInfo.class))
                .<ObjectNode>set("RunPage", Schemas.output(RunRoutes.RunPage.class))
                .<ObjectNode>set("Run", Schemas.output(RunDetail.class))
                .<ObjectNode>set("Diff", Schemas.output(DiffRoute.Diff.class))
                .<ObjectNode>set("RunChanges", Schemas.output(RunChanges.class))
                .<ObjectNode>set("CallOutcome", Schemas.output(NamedCalls.Outcome.class))
                .<ObjectNode>set("SettledApprovals", Schemas.output(ApprovalRoutes.SettledList.class))
                .<ObjectNode>set("ApprovalCounts", Schemas.output(ApprovalRoutes.Counts.class))
                .<ObjectNode>set("SandboxActivity", Schemas.output(Activity.class))
                .<ObjectNode>set("ReceiptCheck", Schemas.output(ReceiptCheckRoute.Check.class))
                .<ObjectNode>set("DoctorReport", Schemas.output(DoctorRoute.Report.class))
                .set("Usage", Schemas.output(UsageReport.class));
        for (var tool : tools) {
            if (tool.name().equals(ToolNames.FILE_WRITE)) {
                document.withObject("/components/schemas").set("Written", tool.outputSchema());
            }
            document.withObject("/paths")
                    .putObject(Routes.TOOLS + "/" + tool.name())
                    .set("post", operation(tool));
        }
        return document;
    }

    private static ObjectNode operation(ToolSpec tool) {
        var operation = Json.object()
                .put("operationId", tool.name())
                .put("summary", tool.title())
                .put("description", tool.description());
        var headers = operation.putArray("parameters");
        headers.addObject().put("$ref", "#/components/parameters/User");
        headers.addObject().put("$ref", "#/components/parameters/IdempotencyKey");
        headers.addObject().put("$ref", "#/components/parameters/Call");
        if (tool.inputSchema().path("properties").has("attest")) {
            headers.addObject().put("$ref", "#/components/parameters/AgentMode");
        }
        var request = operation.putObject("requestBody").put("required", true);
        request.putObject("content").putObject(Replies.JSON).set("schema", tool.inputSchema());

        var responses = operation.putObject("responses");
        // The event stream is only described: as a second content type it would make a generated result a union.
        responses
                .putObject("200")
                .put("description", RESULT)
                .putObject("content")
                .putObject(Replies.JSON)
                .set("schema", tool.outputSchema());
        responses.putObject("4XX").put("$ref", "#/components/responses/Refused");
        responses.putObject("500").put("$ref", "#/components/responses/Refused");
        responses.putObject("503").put("$ref", "#/components/responses/Unavailable");
        return operation;
    }

    private static ObjectNode fixedPart() {
        var document = resource("openapi.json");
        for (String group : List.of("runs", "receipts", "accounts", "batch", "operation", "run-code", "console")) {
            var part = resource("openapi/" + group + ".json");
            document.withObject("/paths").setAll(part.withObject("/paths"));
            for (var kind : part.withObject("/components").properties()) {
                document.withObject("/components/" + kind.getKey()).setAll((ObjectNode) kind.getValue());
            }
        }
        return document;
    }

    private static ObjectNode resource(String name) {
        try (var in = Objects.requireNonNull(OpenApi.class.getResourceAsStream(name))) {
            return Json.MAPPER.readValue(in, ObjectNode.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
