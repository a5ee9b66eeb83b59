package dev.belljar.tool;

import dev.belljar.approval.Approvals;
import dev.belljar.approval.Approvals.Attempt;
import dev.belljar.approval.Decision;
import dev.belljar.approval.Person;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Confirmable;
import dev.belljar.tool.api.Confirmable.Consent;
import dev.belljar.tool.api.Confirmable.Prepared;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.Tool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.api.ToolSpec;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The one gate before a tool that needs confirmation, for every way in. Only a yes opens it.
 *
 * @param asks false where the operator has turned confirmation off
 */
record ConfirmedTool(Confirmable tool, Approvals approvals, boolean asks) implements Tool {
    private static final String HOW =
            "The user confirms each call. If one is refused as confirmation_required, pass the message on, then repeat it with approval_id.";

    private static final String NEEDED = "This call needs a person's confirmation.";

    private static final Parameter<String> APPROVAL =
            Parameter.word("approval_id", "Only to repeat a refused call once the user has approved it.");

    @Override
    public String name() {
        return tool.name();
    }

    @Override
    public String title() {
        return tool.title();
    }

    @Override
    public String description(Caller caller) {
        String own = tool.description(caller);
        return asks ? withNotice(own) : own;
    }

    @Override
    public ToolSpec.Hints hints() {
        return tool.hints();
    }

    @Override
    public List<Parameter<?>> parameters() {
        return Stream.concat(tool.parameters().stream(), Stream.of(APPROVAL)).toList();
    }

    @Override
    public boolean shows(Parameter<?> parameter) {
        return parameter.equals(APPROVAL) ? asks : tool.shows(parameter);
    }

    @Override
    public Class<? extends ToolReply> replyType() {
        return tool.replyType();
    }

    @Override
    public ToolReply call(Arguments arguments, ToolCall call) {
        if (!asks || call.person().equals(Person.AUTHOR)) {
            return tool.call(arguments, call);
        }
        var prepared = tool.prepare(arguments, call);
        if (call.person().wasAsked()) {
            return ask(prepared, call, NEEDED);
        }
        // Models send an empty string for what they do not have.
        var id = arguments.find(APPROVAL).map(String::strip).filter(given -> !given.isEmpty());
        if (id.isEmpty()) {
            return withoutApproval(prepared, call, NEEDED);
        }
        return switch (approvals.spend(id.get(), prepared.proposal())) {
            case Attempt.Granted granted -> withApproval(prepared, call, id.get(), granted);
            case Attempt.Denied() -> throw denied();
            case Attempt.Useless(String why) -> withoutApproval(prepared, call, why);
        };
    }

    /** After the first paragraph, since some hosts cut a long description. */
    static String withNotice(String description) {
        return description.replaceFirst("(?m)$", " " + HOW);
    }

    private ToolReply withApproval(Prepared prepared, ToolCall call, String id, Attempt.Granted granted) {
        try {
            return run(prepared, granted.decision());
        } catch (BelljarException e) {
            if (!call.cancellation().hasBegun()) {
                approvals.giveBack(id, granted);
            }
            throw e;
        }
    }

    private ToolReply withoutApproval(Prepared prepared, ToolCall call, String why) {
        return prepared.trusted() ? prepared.run().apply(Consent.EARLIER) : ask(prepared, call, why);
    }

    /** @param why begins the refusal, if there is no answer */
    private ToolReply ask(Prepared prepared, ToolCall call, String why) {
        var proposal = prepared.proposal();
        Optional<Decision> answer = call.person().ask(proposal).filter(proposal.answers()::contains);
        if (call.cancellation().isCancelled()) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE, "The call was cancelled before it was confirmed. Nothing was run.");
        }
        if (answer.isEmpty()) {
            throw approvals.request(
                    proposal, call.person().equals(Person.NOBODY) ? why : why + " The user's client gave no answer.");
        }
        return run(prepared, answer.get());
    }

    private static ToolReply run(Prepared prepared, Decision decision) {
        return switch (decision) {
            case ONCE -> prepared.run().apply(Consent.THIS_CALL);
            case SESSION -> prepared.run().apply(Consent.THIS_AND_LATER_CALLS);
            case NO -> throw denied();
        };
    }

    private static BelljarException denied() {
        return new BelljarException(
                ErrorCode.FORBIDDEN,
                "The user denied this call. Nothing was run. Do not repeat it or do the same by another tool:"
                        + " ask them what they want instead.");
    }
}
