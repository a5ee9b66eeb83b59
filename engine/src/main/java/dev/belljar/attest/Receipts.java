package dev.belljar.attest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.attest.verify.Format;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.config.Options;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.core.Version;
import dev.belljar.store.Store;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Every account's chain of receipts. Making this touches nothing. */
public final class Receipts {
    /** Belljar's own private key, in the data directory. */
    public static final String KEY_FILE = "signing-key.pem";

    public static final int USUAL_PAGE_ENTRIES = 100;
    public static final int MAX_PAGE_ENTRIES = 1000;

    /** Of payloads. A single larger entry is a page by itself. */
    private static final long MAX_PAGE_BYTES = 4 << 20;

    /** Room for all of a payload that is not a list of files. */
    private static final int FIXED_PART = 2 << 10;

    /**
     * Some entries of a chain, oldest first.
     *
     * @param nextCursor the index at which the next page starts; null on the last page
     */
    public record Page(
            List<StoredReceipt> attestations, @Nullable String nextCursor) {}

    private final Store store;
    private final Settings settings;
    private final Keyring keyring;
    private final Chains chains;

    public Receipts(Store store, Settings settings) {
        this.store = store;
        this.settings = settings;
        var supplied = settings.find(ReceiptOptions.SIGNING_KEY);
        var file = supplied.orElseGet(() -> settings.get(Options.DATA).resolve(KEY_FILE));
        this.keyring = new Keyring(store, new KeyFile(file, supplied.isPresent()));
        this.chains = new Chains(store);
    }

    /** Throws now, before any code runs, if the account could not be given a receipt. */
    public void requireReady(String account) {
        var quota = settings.get(ReceiptOptions.RECEIPT_QUOTA);
        if (store.read(handle -> Chains.end(handle, account)).bytes() >= quota.bytes()) {
            throw new BelljarException(
                    ErrorCode.QUOTA_EXCEEDED,
                    "This account's receipts have reached their limit of " + quota + ", and are never removed. Nothing"
                            + " was run. Call without attestation, or ask the operator to raise --receipt-quota.");
        }
        prepareKey();
    }

    /** Throws now, before any code runs, if no receipt could list these. */
    public void requireFits(List<Evidence.Input> inputs) {
        requireFits(
                FIXED_PART + Payload.sizeOf(inputs),
                "its " + inputs.size() + " input files. Nothing was run. Name fewer in input_files");
    }

    /** Signs the next entry of the account's chain, within a transaction that waits for the disk. */
    public Envelope append(Handle handle, Caller caller, Evidence evidence) {
        var link = Chains.lock(handle, caller.account()).next();
        var payload = new Payload(evidence, link, Version.CURRENT);
        long size = payload.size();
        requireFits(
                size,
                "its " + evidence.request().inputs().size() + " input files and "
                        + evidence.files().size() + " changed files. Nothing was kept. Use fewer files");
        byte[] bytes = payload.bytes(size);
        var signature = keyring.current(handle).sign(bytes);
        String encoded = Base64.getEncoder().encodeToString(bytes);
        var row = new StoredReceipt.Row(link.index(), evidence.runId(), signature, size);
        Chains.add(handle, caller, row, encoded, Format.sha256(bytes));
        return Envelope.of(encoded, signature);
    }

    public Optional<Envelope> find(Caller caller, String runId) {
        return locate(caller, runId).map(StoredReceipt::envelope);
    }

    /** A user finds only its own receipts. The account itself finds those of its users too. */
    public Optional<StoredReceipt> locate(Caller caller, String runId) {
        return chains.ofRun(caller, runId);
    }

    public StoredReceipt require(Caller caller, String runId) {
        return locate(caller, runId)
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND, "You have no receipt of the run " + Text.quote(runId) + "."));
    }

    /** The entries that the caller may see, from the index {@code first} on. */
    public Page page(Caller caller, long first, int most) {
        int limit = Math.min(most, MAX_PAGE_ENTRIES);
        var taken = new ArrayList<StoredReceipt>();
        long bytes = 0;
        for (var receipt : chains.from(caller, first, limit + 1)) {
            bytes += receipt.row().bytes();
            if (taken.size() == limit || (bytes > MAX_PAGE_BYTES && !taken.isEmpty())) {
                return new Page(taken, Long.toString(receipt.row().index()));
            }
            taken.add(receipt);
        }
        return new Page(taken, null);
    }

    /** The user's receipts stay in the chain, as the account's own. */
    public int forgetUser(Handle handle, String account, String user, int most) {
        return Chains.forgetUser(handle, account, user, most);
    }

    /** Makes and publishes the key in use, unless that has been done. Throws if it cannot be used. */
    public void prepareKey() {
        var _ = keyring.prepare();
    }

    /** For the start of a server, so that a wrong {@code --signing-key} shows then and not in some later call. */
    public void checkSuppliedKey() {
        if (hasSuppliedKey()) {
            prepareKey();
        }
    }

    public boolean hasSuppliedKey() {
        return keyring.file().supplied();
    }

    /** Whether the key that came into use last was an operator's, perhaps in a process with other settings. */
    public boolean newestKeyWasSupplied() {
        return keyring.newestWasSupplied();
    }

    /** Every key that has been published, as a JWK Set. It needs no private key. */
    public JsonNode jwks() {
        return new KeySet(keyring.published()).toJson();
    }

    /** Destroys Belljar's own private key for a new one, and returns the new key's id. A supplied key is refused. */
    public String rotate() {
        return keyring.rotate().kid();
    }

    /** Verifies every stored chain, and tells of each fault in a sentence. */
    public void check(Consumer<String> problems) {
        new ChainAudit(chains, keyring, problems).run();
    }

    private void requireFits(long size, String why) {
        // Signing and encoding hold about four copies of a payload at once.
        var limit = settings.find(ReceiptOptions.MAX_RECEIPT_SIZE)
                .orElseGet(() -> ByteSize.mebibytes(
                        Math.min(Runtime.getRuntime().maxMemory() / 8, Format.MAX_PAYLOAD_BYTES) >> 20));
        if (size > limit.bytes()) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "This run's receipt would be over " + limit + " (--max-receipt-size), with " + why
                            + ", or call without attestation.");
        }
    }
}
