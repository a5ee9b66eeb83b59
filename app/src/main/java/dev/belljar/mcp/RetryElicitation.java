package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.approval.Approvals;
import dev.belljar.approval.Decision;
import dev.belljar.approval.Person;
import dev.belljar.approval.Proposal;
import dev.belljar.core.Json;
import io.modelcontextprotocol.modern.McpException;
import java.util.Optional;

/**
 * Elicitation in revision 2026-07-28: the call ends with the question, and the client repeats it with the answer. The
 * request state is the id of a question in the database, since a signed state could be used more than once.
 */
final class RetryElicitation implements Person {
    private static final String KEY = "confirmation";
    private static final String STATE = "requestState";
    private static final String RESPONSES = "inputResponses";

    /** Ends the call with this result. */
    static final class InputRequired extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final ObjectNode result = Json.object().put("resultType", "input_required");

        private InputRequired(String question, Proposal proposal) {
            super(null, null, false, false);
            var form = ConfirmationForm.request(proposal);
            form.withObjectProperty("params").put("mode", "form");
            result.put(STATE, question).putObject("inputRequests").set(KEY, form);
        }

        ObjectNode result() {
            return result;
        }
    }

    private final Approvals approvals;
    private final JsonNode params;
    private Optional<Proposal> settled = Optional.empty();

    RetryElicitation(Approvals approvals, JsonNode params) {
        this.approvals = approvals;
        this.params = params;
    }

    /** The request goes on with the id of a new question. */
    @Override
    public void giveBack() {
        settled.ifPresent(proposal -> ((ObjectNode) params).put(STATE, approvals.pose(proposal)));
        settled = Optional.empty();
    }

    @Override
    public boolean wasAsked() {
        return params.hasNonNull(STATE) || params.hasNonNull(RESPONSES);
    }

    @Override
    public Optional<Decision> ask(Proposal proposal) {
        var response = params.path(RESPONSES).path(KEY);
        var answer = ConfirmationForm.read(response, proposal);
        boolean counts =
                params.hasNonNull(STATE) && approvals.settle(params.path(STATE).asText(), proposal);
        settled = counts ? Optional.of(proposal) : Optional.empty();
        if (answer.equals(Optional.of(Decision.NO)) || (counts && !response.isMissingNode())) {
            return answer;
        }
        if (!counts && params.hasNonNull(STATE)) {
            throw McpException.invalidParams("The requestState has expired, has been used, or is not that of this call"
                    + " as it would run now. Nothing was run. Send the call again without it.");
        }
        throw new InputRequired(approvals.pose(proposal), proposal);
    }
}
