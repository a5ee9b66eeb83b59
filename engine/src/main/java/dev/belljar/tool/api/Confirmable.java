package dev.belljar.tool.api;

import dev.belljar.approval.Proposal;
import java.util.function.Function;

/** A tool whose calls need a person's yes, unless confirmation is off. */
public interface Confirmable extends Tool {
    /** What a call is run on. */
    enum Consent {
        THIS_CALL,
        THIS_AND_LATER_CALLS,

        /** Nobody was asked, since an earlier answer covers it. */
        EARLIER
    }

    /**
     * A call that is ready to be put to a person.
     *
     * @param trusted whether an earlier answer covers it
     * @param run refuses if the consent no longer covers the call when its turn comes
     */
    record Prepared(Proposal proposal, boolean trusted, Function<Consent, ToolReply> run) {}

    /** Changes nothing, and refuses a call that could not run as it is, so that nobody is asked in vain. */
    Prepared prepare(Arguments arguments, ToolCall call);
}
