package dev.belljar.mcp;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.approval.Approvals;
import dev.belljar.approval.Person;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolSpec;
import io.modelcontextprotocol.modern.McpException;
import java.util.List;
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

    /** True in a request's {@code _meta} asks for {@link ToolOffer#whole}. */
    private static final String WHOLE_KEY = "dev.belljar/catalogue";

    /** What a host adds to every call for its own use: Gemini CLI's. */
    private static final List<String> HOST_ARGUMENTS = List.of("wait_for_previous");

    private final ToolOffer usual;
    private final ToolOffer whole;
    private final Approvals approvals;
    private final Elicitations questions;
    private final BiConsumer<Caller, BelljarException> refused;

    ToolMethods(
            ToolOffer usual,
            ToolOffer whole,
            Approvals approvals,
            Elicitations questions,
            BiConsumer<Caller, BelljarException> refused) {
        this.refused = refused;
        this.usual = usual;
        this.whole = whole;
        this.approvals = approvals;
        this.questions = questions;
    }

    /** Each handler returns its result, or throws {@link McpException}. */
    Map<String, Function<RpcRequest, ObjectNode>> handlers() {
        return Map.of(LIST, this::list, CALL, this::call);
    }

    /** No structured content: clients check that against the tool's output schema, even in an error. */
    static ObjectNode refusal(BelljarException refused) {
        return withText(refused.toJson().toString()).put("isError", true);
    }

    private ObjectNode list(RpcRequest request) {
        var offer = offer(request);
        var result = Json.object();
        result.putArray("tools")
                .addAll(offer.tools().specs(request.peer().caller()).stream()
                        .map(spec -> describe(spec, offer.structured()))
                        .toList());
        return result;
    }

    private ObjectNode call(RpcRequest request) {
        var name = request.params().path("name");
        if (!name.isTextual()) {
            throw McpException.invalidParams("params.name must be the name of a tool.");
        }
        var call = new ToolCall(request.peer().caller(), OutputListener.NONE, request.cancellation())
                .confirmedBy(person(request))
                .attested(request.peer().attests());
        var offer = offer(request);
        var arguments = request.params().path("arguments");
        if (arguments instanceof ObjectNode given) {
            given.remove(HOST_ARGUMENTS);
        }
        try (var _ = ProgressReports.start(request)) {
            return request.peer()
                    .routing()
                    .call(
                            offer.tools().owned(name.asText(), arguments, call.caller()),
                            request::toJson,
                            request.cancellation(),
                            () -> result(offer.tools().call(name.asText(), arguments, call), offer.structured()),
                            RpcResponse::resultOf);
        } catch (RetryElicitation.InputRequired e) {
            return e.result();
        } catch (McpException e) {
            throw e;
        } catch (BelljarException e) {
            refused.accept(call.caller(), e);
            if (!offer.tools().names().contains(name.asText())) {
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

    private ToolOffer offer(RpcRequest request) {
        return request.meta(WHOLE_KEY).booleanValue() ? whole : usual;
    }

    private Person person(RpcRequest request) {
        if (request.meta(StatelessProtocol.VERSION_KEY).isMissingNode()) {
            return request.peer().takesForms() ? proposal -> questions.ask(request, proposal) : Person.NOBODY;
        }
        return ConfirmationForm.suits(request.meta(StatelessProtocol.CAPABILITIES_KEY))
                ? new RetryElicitation(approvals, request.params())
                : Person.NOBODY;
    }

    private static ObjectNode describe(ToolSpec spec, boolean structured) {
        var tool = Json.object().put("name", spec.name()).put("title", spec.title());
        tool.put("description", spec.description());
        tool.set("inputSchema", spec.inputSchema());
        if (structured) {
            tool.set("outputSchema", spec.outputSchema());
        }
        tool.putObject("annotations")
                .put("readOnlyHint", spec.hints().readOnly())
                .put("destructiveHint", spec.hints().destructive())
                .put("idempotentHint", spec.hints().idempotent())
                .put("openWorldHint", spec.hints().openWorld());
        return tool;
    }

    private static ObjectNode result(Presentation shown, boolean structured) {
        var result = withText(shown.text()).put("isError", false);
        shown.items().stream()
                .filter(item -> structured || item instanceof Presentation.Image)
                .forEach(item -> result.withArrayProperty("content").add(item(item)));
        return structured ? result.set("structuredContent", shown.fields()) : result;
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
