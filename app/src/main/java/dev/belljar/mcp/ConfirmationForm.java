package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.approval.Decision;
import dev.belljar.approval.Proposal;
import dev.belljar.core.Json;
import java.util.Optional;
import java.util.stream.Collectors;

/** The elicitation that asks a client's user about a call. It is the same in every revision. */
final class ConfirmationForm {
    private static final String FIELD = "answer";

    private ConfirmationForm() {}

    /** A client that names no mode takes forms. */
    static boolean suits(JsonNode clientCapabilities) {
        var modes = clientCapabilities.path("elicitation");
        return modes.isObject() && (modes.hasNonNull("form") || !modes.hasNonNull("url"));
    }

    /** The field has no default, so that a client which fills those in does not answer for its user. */
    static ObjectNode request(Proposal proposal) {
        var request = Json.object().put("method", "elicitation/create");
        var schema = request.putObject("params")
                .put("message", "May this run in Belljar's sandbox?\n" + proposal.shown())
                .putObject("requestedSchema")
                .put("type", "object");
        var choices = schema.putObject("properties")
                .putObject(FIELD)
                .put("type", "string")
                .put("title", "Run it?")
                .put(
                        "description",
                        proposal.answers().stream()
                                .map(ConfirmationForm::meaning)
                                .collect(Collectors.joining(" ")))
                .putArray("enum");
        proposal.answers().forEach(answer -> choices.add(answer.wireName()));
        schema.putArray("required").add(FIELD);
        return request;
    }

    /** Empty for a form that was dismissed, and for anything that is not an answer. */
    static Optional<Decision> read(JsonNode result, Proposal proposal) {
        var chosen = result.path("content").path(FIELD);
        return switch (result.path("action").asText()) {
            case "accept" ->
                proposal.answers().stream()
                        .filter(answer -> answer.wireName().equals(chosen.textValue()))
                        .findFirst();
            case "decline" -> Optional.of(Decision.NO);
            default -> Optional.empty();
        };
    }

    private static String meaning(Decision answer) {
        return answer.wireName()
                + switch (answer) {
                    case ONCE -> ": this call only.";
                    case SESSION -> ": also this Python session's later calls, which may use the project's files.";
                    case NO -> ": do not run it.";
                };
    }
}
