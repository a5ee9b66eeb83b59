package dev.belljar.approval;

import dev.belljar.approval.ApprovalTable.State;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Function;

/** Everyone's approvals. Safe for use by many threads, and by many processes on one data directory. */
public final class Approvals {
    /**
     * The operator's bounds.
     *
     * @param lifetime how long a person has to answer, and then the caller to use the answer
     */
    public record Limits(Duration lifetime, int perAccount) {}

    /** What came of showing an approval's id with a call. */
    public sealed interface Attempt {
        /** It is spent now. */
        record Granted(Decision decision) implements Attempt {}

        record Denied() implements Attempt {}

        /** Says why, in a sentence for the caller. */
        record Useless(String why) implements Attempt {}
    }

    private final Store store;
    private final Limits limits;

    public Approvals(Store store, Limits limits) {
        this.store = store;
        this.limits = limits;
    }

    public Limits limits() {
        return limits;
    }

    /**
     * Leaves the call pending, unless an identical one is, and returns its refusal.
     *
     * @param why the refusal's first sentence
     */
    public ConfirmationRequired request(Proposal proposal, String why) {
        String id = hastily(
                proposal.caller(),
                ledger -> ledger.pendingFor(proposal).orElseGet(() -> ledger.add(proposal, State.PENDING)));
        // A model reads this, so it has no path of the host.
        String command = "`belljar approve " + id + "`"
                + (proposal.caller().equals(Caller.LOCAL) && !store.isShared()
                        ? ", with the --data that Belljar was started with, if any"
                        : " on the server, with its " + (store.isShared() ? "--database" : "--data"));
        return new ConfirmationRequired(
                id,
                why + " Nothing was run. Ask the user to run " + command
                        + (proposal.inSession() ? " (adding --session covers this session's later calls too)" : "")
                        + ". Only a person may do that. Then repeat this exact call with approval_id \"" + id
                        + "\", within " + Text.of(limits.lifetime()) + ".");
    }

    /** Only an approval that is granted is changed, and only one of any number of attempts is granted. */
    public Attempt spend(String id, Proposal proposal) {
        return write(
                proposal.caller(),
                ledger -> ledger.find(id, Approver.OPERATOR)
                        .filter(entry -> entry.caller().equals(proposal.caller()))
                        .map(entry -> spend(ledger, entry, proposal))
                        .orElseGet(() -> new Attempt.Useless("You have no approval with that approval_id.")));
    }

    /** For an approval whose code did not run after all. It expires when it would have. */
    public void giveBack(String id, Attempt.Granted granted) {
        var _ = write(id, Approver.OPERATOR, ledger -> ledger.move(id, State.SPENT, stateAfter(granted.decision())));
    }

    /** Notes that the caller's own user is being asked, and returns the question's id. It counts as a waiting call. */
    public String pose(Proposal proposal) {
        return hastily(proposal.caller(), ledger -> ledger.add(proposal, State.POSED));
    }

    /** Whether an answer to that question counts for this call: it does once, in time, and for the same call alone. */
    public boolean settle(String question, Proposal proposal) {
        return write(proposal.caller(), ledger -> ledger.removePosed(question, proposal));
    }

    /** Oldest first. */
    public List<Approval> pending(Approver approver) {
        return read(
                ledger -> ledger.pendingIds(approver).stream().map(ledger::read).toList());
    }

    /** How many calls wait in each account that has any. */
    public SortedMap<String, Integer> pendingByAccount() {
        return read(ApprovalTable::pendingByAccount);
    }

    /** The latest that were answered or have expired, newest first. */
    public List<Settled> settled(Approver approver) {
        return read(ledger -> ledger.settled(approver));
    }

    /** Throws unless it is there to be answered. */
    public Approval pending(Approver approver, String id) {
        return read(ledger -> requirePending(ledger, find(ledger, approver, id)));
    }

    /** Returns the decision that holds: a call in no session is approved only once. */
    public Decision approve(Approver approver, String id, boolean forSession) {
        return write(id, approver, ledger -> {
            var proposal = requirePending(ledger, find(ledger, approver, id)).proposal();
            var decision = forSession && proposal.inSession() ? Decision.SESSION : Decision.ONCE;
            ledger.answer(id, stateAfter(decision));
            return decision;
        });
    }

    /** This also takes back a yes that has not been used. */
    public void deny(Approver approver, String id) {
        var _ = write(id, approver, ledger -> {
            var entry = find(ledger, approver, id);
            if (entry.state() == State.SPENT) {
                throw settled(entry);
            }
            ledger.answer(id, State.DENIED);
            return entry;
        });
    }

    /** Removes the caller's approvals: those for one project, or all. */
    public void erase(Caller caller, Optional<String> project) {
        var _ = write(caller, ledger -> ledger.erase(caller, project));
    }

    private Attempt spend(ApprovalTable ledger, ApprovalTable.Entry entry, Proposal proposal) {
        if (!entry.digest().equals(proposal.digest())) {
            return new Attempt.Useless(
                    "That approval is for a different call: another tool, other arguments, or another mode or folder.");
        }
        if (entry.state() == State.DENIED) {
            return new Attempt.Denied();
        }
        if (entry.state() == State.SPENT) {
            return new Attempt.Useless("That approval has been used, and covers only one call.");
        }
        if (entry.expired()) {
            return new Attempt.Useless("That approval has expired.");
        }
        if (entry.state() == State.PENDING) {
            return new Attempt.Useless("Nobody has answered that approval yet.");
        }
        ledger.move(entry.id(), entry.state(), State.SPENT);
        return new Attempt.Granted(entry.state() == State.SESSION ? Decision.SESSION : Decision.ONCE);
    }

    private static ApprovalTable.Entry find(ApprovalTable ledger, Approver approver, String id) {
        return ledger.find(id, approver)
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "There is no approval " + Text.quote(id) + "."
                                + (approver.equals(Approver.OPERATOR)
                                        ? " Is --data that of the Belljar that refused the call?"
                                        : "")));
    }

    private static Approval requirePending(ApprovalTable ledger, ApprovalTable.Entry entry) {
        if (entry.state() != State.PENDING || entry.expired()) {
            throw settled(entry);
        }
        return ledger.read(entry.id());
    }

    private static BelljarException settled(ApprovalTable.Entry entry) {
        String fate = switch (entry.state()) {
            case SPENT -> "has been used";
            case DENIED -> "was denied";
            default -> entry.expired() ? "has expired" : "is approved already";
        };
        return new BelljarException(
                ErrorCode.CONFLICT, "The approval " + entry.id() + " " + fate + ". Nothing was changed.");
    }

    private static State stateAfter(Decision yes) {
        return yes == Decision.SESSION ? State.SESSION : State.ONCE;
    }

    private <T> T read(Function<ApprovalTable, T> work) {
        return store.read(handle -> work.apply(new ApprovalTable(store, handle, limits)));
    }

    private <T> T write(Caller owner, Function<ApprovalTable, T> work) {
        return store.transaction(owner.account(), handle -> work.apply(new ApprovalTable(store, handle, limits)));
    }

    /** Under the lock of the account whose approval it is, if it is anyone's. */
    private <T> T write(String id, Approver approver, Function<ApprovalTable, T> work) {
        return write(
                read(ledger -> ledger.find(id, approver))
                        .map(ApprovalTable.Entry::caller)
                        .orElse(Caller.LOCAL),
                work);
    }

    /** Losing a question to a power cut lets nothing run. */
    private <T> T hastily(Caller owner, Function<ApprovalTable, T> work) {
        return store.hastyTransaction(owner.account(), handle -> work.apply(new ApprovalTable(store, handle, limits)));
    }
}
