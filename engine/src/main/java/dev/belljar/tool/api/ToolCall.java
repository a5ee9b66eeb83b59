package dev.belljar.tool.api;

import dev.belljar.approval.Person;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.egress.Access;
import dev.belljar.record.IdempotencyClaim;
import dev.belljar.record.RunOrder;
import dev.belljar.sandbox.OutputListener;
import java.io.InputStream;
import java.util.Optional;

/**
 * What a way in knows about a call, apart from its arguments.
 *
 * @param stdin a stream that stands in for an absent {@code stdin} argument, and is read only as the program reads
 * @param person who can confirm it, if it needs that
 * @param attest whether a run is to have a receipt, whatever the arguments say
 * @param counted whether it draws on its account's rate
 * @param claim its hold on an idempotency key; {@code Catalogue#callOnce} sets it
 * @param access what its code may reach; {@code NetworkedTool} sets it
 */
public record ToolCall(
        Caller caller,
        OutputListener listener,
        Cancellation cancellation,
        Optional<InputStream> stdin,
        Person person,
        boolean attest,
        boolean counted,
        Optional<IdempotencyClaim> claim,
        Access access) {
    public ToolCall(Caller caller, OutputListener listener, Cancellation cancellation, Optional<InputStream> stdin) {
        this(caller, listener, cancellation, stdin, Person.NOBODY, false, true, Optional.empty(), Access.NONE);
    }

    public ToolCall(Caller caller, OutputListener listener, Cancellation cancellation) {
        this(caller, listener, cancellation, Optional.empty());
    }

    public static ToolCall by(Caller caller) {
        return new ToolCall(caller, OutputListener.NONE, new Cancellation());
    }

    public ToolCall confirmedBy(Person asked) {
        return new ToolCall(caller, listener, cancellation, stdin, asked, attest, counted, claim, access);
    }

    /** The person typed this call, which is its confirmation. */
    public ToolCall typed() {
        return confirmedBy(Person.AUTHOR);
    }

    public ToolCall attested(boolean wanted) {
        return new ToolCall(caller, listener, cancellation, stdin, person, wanted, counted, claim, access);
    }

    public ToolCall counted(boolean wanted) {
        return new ToolCall(caller, listener, cancellation, stdin, person, attest, wanted, claim, access);
    }

    public ToolCall under(IdempotencyClaim held) {
        return new ToolCall(caller, listener, cancellation, stdin, person, attest, counted, Optional.of(held), access);
    }

    public ToolCall within(Access allowed) {
        return new ToolCall(caller, listener, cancellation, stdin, person, attest, counted, claim, allowed);
    }

    public RunOrder order(String tool) {
        return RunOrder.of(caller, tool).under(claim).within(access);
    }
}
