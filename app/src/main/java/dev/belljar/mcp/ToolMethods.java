package dev.belljar.mcp;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.approval.Approvals;
import dev.belljar.approval.Person;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.tool.Call;
import dev.belljar.tool.Catalogue;
import dev.belljar.tool.Presentation;
import dev.belljar.tool.Reply;
import dev.belljar.tool.ToolSpec;
import io.modelcontextprotocol.modern.McpException;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one mapping of the catalogue to MCP, for every revision. Older clients pass over the fields they do not know. */
final class ToolMethods {
    static final String LIST = "tools/list";
    static final String CALL = "tools/call";
    static final String FAILED = "Belljar failed. Its log has the cause.";

    private static final Logger LOG = LoggerFactory.getLogger(ToolMethods.class);

    private final Catalogue tools;
    private final Approvals approvals;
    private final Questions questions;
    private final BiConsumer<Caller, BelljarException> refused;

    ToolMethods(
            Catalogue tools, Approvals approvals, Questions questions, BiConsumer<Caller, BelljarException> refused) {
        this.refused = refused;
        this.tools = tools;
        this.approvals = approvals;
        this.questions = questions;
    }

    /** Each handler returns its result, or throws {@link McpException}. */
    Map<String, Function<Request, ObjectNode>> handlers() {
        return Map.of(LIST, this::list, CALL, this::call);
    }

    /** No structured content: clients check that against the tool's output schema, even in an error. */
    static ObjectNode refusal(BelljarException refused) {
        return withText(refused.toJson().toString()).put("isError", true);
    }

    private ObjectNode list(Request request) {
        var result = Json.object();
        result.putArray("tools")
                .addAll(tools.specs(request.peer().caller()).stream()
                        .map(ToolMethods::describe)
                        .toList());
        return result;
    }

    private ObjectNode call(Request request) {
        var name = request.params().path("name");
        if (!name.isTextual()) {
            throw McpException.invalidParams("params.name must be the name of a tool.");
        }
        var call = new Call(request.peer().caller(), OutputListener.NONE, request.cancellation())
                .confirmedBy(person(request))
                .attested(request.peer().attests());
        try (var _ = ProgressReports.start(request)) {
            return result(tools.call(name.asText(), request.params().path("arguments"), call));
        } catch (RoundTrip.InputRequired e) {
            return e.result();
        } catch (McpException e) {
            throw e;
        } catch (BelljarException e) {
            refused.accept(call.caller(), e);
            if (!tools.names().contains(name.asText())) {
                throw McpException.invalidParams(e.getMessage());
            }
            return refusal(e);
        } catch (RuntimeException e) {
            LOG.error("A tool call failed", e);
            var failure = new BelljarException(ErrorCode.INTERNAL, FAILED);
            refused.accept(call.caller(), failure);
            return refusal(failure);
        }
    }

    private Person person(Request request) {
        if (request.meta(StatelessEra.VERSION_KEY).isMissingNode()) {
            return request.peer().takesForms() ? proposal -> questions.ask(request, proposal) : Person.NOBODY;
        }
        return ConfirmationForm.suits(request.meta(StatelessEra.CAPABILITIES_KEY))
                ? new RoundTrip(approvals, request.params())
                : Person.NOBODY;
    }

    private static ObjectNode describe(ToolSpec spec) {
        var tool = Json.object().put("name", spec.name()).put("title", spec.title());
        tool.put("description", spec.description());
        tool.set("inputSchema", spec.inputSchema());
        tool.set("outputSchema", spec.outputSchema());
        tool.putObject("annotations")
                .put("title", spec.title())
                .put("readOnlyHint", spec.hints().readOnly())
                .put("destructiveHint", spec.hints().destructive())
                .put("idempotentHint", spec.hints().idempotent())
                .put("openWorldHint", false);
        return tool;
    }

    private static ObjectNode result(Reply reply) {
        var shown = reply.present();
        var result = withText(shown.text()).put("isError", false);
        shown.items().forEach(item -> result.withArrayProperty("content").add(item(item)));
        return result.set("structuredContent", shown.fields());
    }

    private static ObjectNode item(Presentation.Item item) {
        return switch (item) {
            case Presentation.Image(var mimeType, var base64) ->
                Json.object().put("type", "image").put("mimeType", mimeType).put("data", base64);
            case Presentation.Binary(var address, var base64) ->
                Json.object().put("type", "resource").set("resource", ResourceMethods.blob(address, base64));
        };
    }

    private static ObjectNode withText(String text) {
        var result = Json.object();
        result.putArray("content").addObject().put("type", "text").put("text", text);
        return result;
    }
}
