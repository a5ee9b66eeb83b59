package dev.belljar.attest;

import dev.belljar.attest.verify.ChainCheck;
import dev.belljar.attest.verify.Jwk;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import java.util.Optional;
import java.util.function.Consumer;

/** Checks the keys and every stored chain, as an outside verifier would, and changes nothing. A server may be running. */
record ChainAudit(Chains chains, Keyring keyring, Consumer<String> problems) {
    private static final int BATCH = 500;

    void run() {
        checkKeys();
        chains.accounts().forEach(this::checkChain);
    }

    private void checkKeys() {
        try {
            if (!keyring.file().isYetToBeMade()) {
                var _ = keyring.file().read();
            }
        } catch (BelljarException e) {
            problems.accept(e.getMessage());
        }
        for (var key : keyring.published()) {
            if (!key.kid().equals(Jwk.thumbprint(key.x()))) {
                problems.accept("The published key " + Text.quote(key.kid()) + " is not the key that its id names.");
            }
        }
    }

    private void checkChain(String account) {
        Consumer<String> faults = fault -> problems.accept("Receipts of " + Text.quote(account) + ": " + fault);
        // In this order, every entry before the end has its key among the keys.
        var end = chains.store().read(handle -> Chains.end(handle, account));
        var check = new ChainCheck(new KeySet(keyring.published()), faults).ofAccount(account);
        var owner = new Caller(account, Optional.empty());
        long next = 0;
        long bytes = 0;
        for (var batch = chains.from(owner, next, BATCH); !batch.isEmpty(); batch = chains.from(owner, next, BATCH)) {
            for (var receipt : batch) {
                var row = receipt.row();
                if (row.index() >= end.next().index()) {
                    checkEnd(check, end, bytes, row.index(), faults);
                    return;
                }
                check.add(Json.MAPPER.valueToTree(receipt.envelope()))
                        .filter(signed -> signed.link().index() != row.index()
                                || !signed.runId().equals(row.runId()))
                        .ifPresent(
                                _ -> faults.accept("Index " + row.index() + " is filed under the wrong run or place."));
                bytes += row.bytes();
                next = row.index() + 1;
            }
        }
        checkEnd(check, end, bytes, -1, faults);
    }

    /** Holds the entries against the recorded end. An entry beyond it is fine if it has come since the end was read. */
    private void checkEnd(ChainCheck check, Chains.End end, long bytes, long beyond, Consumer<String> faults) {
        var recorded = end.next();
        if (check.nextIndex() != recorded.index()) {
            faults.accept("The chain should have " + recorded.index() + " entries, and ends after " + check.nextIndex()
                    + ".");
        } else if (!check.head().equals(recorded.previous())) {
            faults.accept("The chain's last entry is not the one that was recorded as its end.");
        } else if (bytes != end.bytes()) {
            faults.accept(
                    "The entries have " + bytes + " bytes, and " + end.bytes() + " are counted against the quota.");
        }
        var now = chains.store().read(handle -> Chains.end(handle, recorded.account()));
        if (beyond >= now.next().index()) {
            faults.accept("Index " + beyond + " lies beyond the chain's recorded end.");
        }
    }
}
