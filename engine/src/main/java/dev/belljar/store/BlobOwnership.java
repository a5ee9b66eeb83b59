package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;

/**
 * Which of a database and its copies may remove the content that they share. The owner has the claim that is marked
 * beside the content, is {@linkplain Whereabouts where} it made that claim, and has not gone back in time.
 *
 * <p>Each claim has its own range of a bucket's epochs. All others upload just beyond that range, out of the reach of
 * the owner's sweeps, and the next claim takes their objects over.
 */
final class BlobOwnership implements AutoCloseable {
    /** Has {@code NUMBER TOKEN}. Only a claim writes it, so no late request of a former owner can undo one. */
    private static final String OWNER = "owner";

    /** Has {@code CLAIM SERIAL}: how far the owner's database has got. */
    private static final String PROGRESS = "progress";

    private static final String CLAIM = "claim-blobs";
    private static final String CLAIMED = "makes it the owner.";

    private static final long EPOCHS_PER_CLAIM = 1_000_000_000;
    private static final int MOST_PLACES = 200;
    private static final int FIRST_FORMAT = 11;

    /** No account has this name, so its writers hold up none of theirs. */
    private static final String LOCK = "#owner";

    private record Row(String claim, List<String> places, long serial) {}

    private final Store store;
    private final BlobMarkers marks;
    private final Debouncer afterWrites = new Debouncer(this::advanceIfOwner, Duration.ofSeconds(5));

    /** Negative until it is known. */
    private volatile long leastEpoch = -1;

    BlobOwnership(Store store, BlobMarkers marks) {
        this.store = store;
        this.marks = marks;
    }

    /** For content under a new id, which no copy can have. Call {@link #recordFirstClaim} afterwards. */
    static void markFirstClaim(BlobMarkers marks, String id) {
        marks.write(OWNER, firstClaim(id));
    }

    static void recordFirstClaim(Store store, Handle transaction, String id) {
        record(store, transaction, firstClaim(id));
    }

    /** For the operator: why this database may remove nothing, if so. */
    Optional<String> objection() {
        return problem().map(why -> store.advice().forOperator(why, CLAIM, CLAIMED));
    }

    void require() {
        problem().ifPresent(why -> {
            throw new BelljarException(ErrorCode.CONFLICT, store.advice().forCaller(why, CLAIM, CLAIMED));
        });
    }

    /** The same, and the owner takes a step that every earlier state of it then lacks. */
    void advance() {
        require();
        markProgress();
    }

    /** That of this process's uploads. */
    long leastEpoch() {
        if (leastEpoch < 0) {
            var _ = problem();
        }
        return leastEpoch;
    }

    /** Advances soon, off the caller's path. */
    void noteWrite() {
        afterWrites.request();
    }

    /** Cut short, it leaves the former owner as it was, or none. */
    void claim() {
        long marked = number(marks.read(OWNER));
        marks.write(OWNER, store.transaction(handle -> {
            var _ = BlobLocation.ensure(handle);
            long number = Math.max(marked, new BucketTable(handle).epoch() / EPOCHS_PER_CLAIM) + 1;
            String claim = number + " " + UUID.randomUUID();
            handle.execute("UPDATE blob_home SET epoch = ?", number * EPOCHS_PER_CLAIM + 1);
            record(store, handle, claim);
            return claim;
        }));
    }

    @Override
    public void close() {
        afterWrites.close();
    }

    private void advanceIfOwner() {
        if (problem().isEmpty()) {
            markProgress();
        }
    }

    private void markProgress() {
        marks.write(PROGRESS, store.transaction(LOCK, this::step));
    }

    private Optional<String> problem() {
        // The marks first: the owner's database is never behind them.
        String owner = marks.read(OWNER);
        String progress = marks.read(PROGRESS);
        var doubt = store.file().format() < FIRST_FORMAT
                ? Optional.of("it has not been upgraded")
                : store.read(handle -> doubt(handle, owner, progress));
        leastEpoch = doubt.isEmpty() ? 0 : (number(owner) + 1) * EPOCHS_PER_CLAIM;
        return doubt.map(why -> "This database may be a copy, since " + why + ". So it removes nothing from "
                + (marks instanceof BlobMarkers.InBucket ? "the bucket" : "the folder of blobs")
                + ", where another may need it. If this is the one in real use,");
    }

    private Optional<String> doubt(Handle handle, String owner, String progress) {
        if (owner.isEmpty()) {
            return Optional.of("none has claimed its files yet, which is needed once after an upgrade from 0.1.0");
        }
        var row = row(handle).filter(found -> found.claim().equals(owner));
        if (row.isEmpty()) {
            return Optional.of("another has claimed its files");
        }
        if (Collections.disjoint(row.get().places(), store.identity(handle))) {
            return Optional.of("it is not where the owner of its files was");
        }
        boolean behind = progress.startsWith(owner + " ")
                && number(progress.substring(owner.length() + 1)) > row.get().serial();
        return behind ? Optional.of("a later state of it has used its files") : Optional.empty();
    }

    private String step(Handle transaction) {
        var row = row(transaction).orElseThrow();
        var here = store.identity(transaction);
        // The connection may have failed over since the check.
        if (Collections.disjoint(row.places(), here)) {
            throw new BelljarException(ErrorCode.UNAVAILABLE, "The database has just changed its place. Try again.");
        }
        transaction.execute(
                "UPDATE blob_home SET serial = serial + 1, places = ?",
                Stream.concat(here.stream(), row.places().stream())
                        .distinct()
                        .limit(MOST_PLACES)
                        .collect(Collectors.joining(" ")));
        return row.claim() + " " + (row.serial() + 1);
    }

    private static void record(Store store, Handle transaction, String claim) {
        transaction.execute(
                "UPDATE blob_home SET claim = ?, places = ?", claim, String.join(" ", store.identity(transaction)));
    }

    private static Optional<Row> row(Handle handle) {
        return handle.select("SELECT claim, places, serial FROM blob_home")
                .map((row, _) ->
                        new Row(row.getString(1), List.of(row.getString(2).split(" ", -1)), row.getLong(3)))
                .findOne();
    }

    private static String firstClaim(String id) {
        return "0 " + id;
    }

    /** The one that a mark begins with. */
    private static long number(String mark) {
        String first = mark.split(" ", -1)[0];
        return first.matches("\\d{1,18}") ? Long.parseLong(first) : 0;
    }
}
