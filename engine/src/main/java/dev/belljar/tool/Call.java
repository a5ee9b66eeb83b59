package dev.belljar.tool;

import dev.belljar.approval.Person;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.egress.Access;
import dev.belljar.ledger.Claim;
import dev.belljar.ledger.Order;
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
 * @param claim its hold on an idempotency key; {@link Catalogue#callOnce} sets it
 * @param access what its code may reach; {@link NetworkedTool} sets it
 */
public record Call(
        Caller caller,
        OutputListener listener,
        Cancellation cancellation,
        Optional<InputStream> stdin,
        Person person,
        boolean attest,
        boolean counted,
        Optional<Claim> claim,
        Access access) {
    public Call(Caller caller, OutputListener listener, Cancellation cancellation, Optional<InputStream> stdin) {
        this(caller, listener, cancellation, stdin, Person.NOBODY, false, true, Optional.empty(), Access.NONE);
    }

    public Call(Caller caller, OutputListener listener, Cancellation cancellation) {
        this(caller, listener, cancellation, Optional.empty());
    }

    public static Call by(Caller caller) {
        return new Call(caller, OutputListener.NONE, new Cancellation());
    }

    public Call confirmedBy(Person asked) {
        return new Call(caller, listener, cancellation, stdin, asked, attest, counted, claim, access);
    }

    /** The person typed this call, which is its confirmation. */
    public Call typed() {
        return confirmedBy(Person.AUTHOR);
    }

    public Call attested(boolean wanted) {
        return new Call(caller, listener, cancellation, stdin, person, wanted, counted, claim, access);
    }

    public Call counted(boolean wanted) {
        return new Call(caller, listener, cancellation, stdin, person, attest, wanted, claim, access);
    }

    Call under(Claim held) {
        return new Call(caller, listener, cancellation, stdin, person, attest, counted, Optional.of(held), access);
    }

    Call within(Access allowed) {
        return new Call(caller, listener, cancellation, stdin, person, attest, counted, claim, allowed);
    }

    Order order(String tool) {
        return Order.of(caller, tool).under(claim).within(access);
    }
}
