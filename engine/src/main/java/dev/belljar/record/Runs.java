package dev.belljar.record;

import dev.belljar.attest.Envelope;
import dev.belljar.attest.Evidence;
import dev.belljar.attest.Receipts;
import dev.belljar.config.LedgerOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Progress;
import dev.belljar.core.Text;
import dev.belljar.sandbox.Threads;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DiskFullException;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.versions.Page;
import dev.belljar.workspace.versions.RecentErasures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The record of every account's runs, and their usage. Safe for use by many threads and processes. */
public final class Runs implements AutoCloseable {
    public static final int MAX_PAGE = 1000;

    private static final Duration TIDY_EVERY = Duration.ofMinutes(10);

    private final Store store;
    private final Settings settings;
    private final Receipts receipts;
    private final Progress progress;
    private final Outbox outbox;
    private final List<Consumer<RunSummary>> observers = new CopyOnWriteArrayList<>();
    private final AtomicBoolean opening = new AtomicBoolean();
    private volatile @Nullable Future<?> tidying;

    public Runs(Store store, Settings settings, Receipts receipts, Progress progress) {
        this.store = store;
        this.settings = settings;
        this.receipts = receipts;
        this.progress = progress;
        this.outbox = new Outbox(entries ->
                store.hastyTransaction(locked(entries), handle -> add(handle, unrecorded(handle, entries))));
    }

    /** The observer is called on the run's own thread, before its caller is answered, so it must be quick. */
    public void onEach(Consumer<RunSummary> observer) {
        observers.add(observer);
    }

    /** Call it before a run starts. It refuses one whose receipt could not be made. */
    public void expect(RunOrder order) {
        if (order.receipt().isPresent()) {
            receipts.requireReady(order.caller().account());
        } else if (opening.compareAndSet(false, true)) {
            // A command that makes one run opens the database meanwhile. A failure shows when the run is written.
            var _ = CompletableFuture.runAsync(store::open, Threads.BLOCKING);
        }
    }

    /** Refuses, before it starts, a run whose receipt could not list these. */
    public void expect(List<Evidence.Input> inputs) {
        receipts.requireFits(inputs);
    }

    /** For a run whose record must be on disk before its reply, and that has no commit of files to go with. */
    public <T> T transaction(Caller caller, Optional<Project> project, Function<Handle, T> work) {
        return isFolder(project) ? store.transaction(work) : store.transaction(caller.account(), work);
    }

    /** Records the run, and its receipt if there is evidence, within a transaction. Call {@link #tell} after that. */
    public Optional<Envelope> write(Handle handle, RunEntry entry, Optional<Evidence> evidence) {
        var listedAt = entry.listedAt().map(_ -> new RunTable(handle).nextInList(entry.projectId()));
        var _ = add(handle, List.of(abridge(entry, listedAt)));
        var caller = entry.caller();
        var owner = new RecentErasures(handle).tookUser(caller, entry.began())
                ? new Caller(caller.account(), Optional.empty())
                : caller;
        return evidence.map(seen -> receipts.append(handle, owner, seen));
    }

    /** Records the run within a moment. Returns a warning for its caller if that is failing. */
    public Optional<String> writeSoon(RunEntry entry) {
        return outbox.add(abridge(entry, entry.listedAt()));
    }

    /** Writes what waits, if it can, so that a read has every run that this process has answered. */
    public void flush() {
        try {
            outbox.flush();
        } catch (BelljarException e) {
            // A full disk must not keep anyone from reading, and each run's result has warned of it.
        }
    }

    /** Tells the observers of a run that has ended. */
    public void tell(RunSummary run) {
        observers.forEach(observer -> observer.accept(run));
    }

    /** Newest first. */
    public Page<RunSummary> list(RunFilter filter, Optional<String> cursor, int size) {
        if (size < 1 || size > MAX_PAGE) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "The limit must be from 1 to " + MAX_PAGE + ".");
        }
        return read(handle -> new RunTable(handle).page(filter, cursor, size));
    }

    /** Adds to each run what has since become of its changes. */
    public List<ListedRun> withStates(List<RunSummary> runs) {
        return store.read(handle -> new RunTable(handle).withStates(runs));
    }

    public RunDetail show(RunFilter filter, String runId) {
        var entry = read(handle -> new RunTable(handle).find(filter, runId))
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "There is no record of a run " + Text.quote(runId)
                                + ". It may have expired or been erased; a receipt remains."));
        var run = entry.summary();
        return new RunDetail(
                run,
                entry.content(),
                run.attested()
                        ? receipts.locate(new Caller(run.account(), Optional.empty()), runId)
                                .orElse(null)
                        : null);
    }

    /** Of one account, or of all. */
    public UsageReport usage(Optional<String> account, Period period) {
        return read(
                handle -> new UsageTable(handle).report(account, period, settings.find(LedgerOptions.ATTESTED_PRICE)));
    }

    /** Removes the records of runs that ended longer ago, and returns how many. Receipts, versions and usage stay. */
    public long prune(RunFilter filter, Duration olderThan) {
        var upTo = Instant.now().minus(olderThan);
        long removed = remove(filter, upTo);
        store.scrub();
        return removed;
    }

    /** Removes the code and output of the project's runs, whoever made them, and the replies kept for its calls. */
    public void erase(Project project) {
        erase(RunFilter.ALL.on(project));
        store.scrub();
    }

    /** The same for one of an account's users, whose receipts then no longer say whose they were. */
    public void eraseUser(String account, String user) {
        erase(RunFilter.of(new Caller(account, Optional.of(user))));
        var _ = store.removeInBatches(
                RunTable.BATCH, (handle, most) -> new KeyTable(handle).removeOf(account, user, most));
        var _ = store.removeInBatches(
                RunTable.BATCH, (handle, most) -> receipts.forgetUser(handle, account, user, most));
        store.scrub();
    }

    /** For a long-lived process: what expires is removed even while nothing runs. */
    public void keepTidy() {
        tidying = Threads.TIMER.scheduleWithFixedDelay(
                () -> Threads.BLOCKING.execute(this::tidy),
                TIDY_EVERY.toSeconds(),
                TIDY_EVERY.toSeconds(),
                TimeUnit.SECONDS);
    }

    @Override
    public void close() {
        Optional.ofNullable(tidying).ifPresent(timer -> timer.cancel(false));
        try {
            outbox.close();
        } catch (BelljarException e) {
            progress.report("The last runs are missing from the record of runs and from usage. " + e.getMessage());
        }
    }

    private void erase(RunFilter filter) {
        // With room for another process's clock.
        var _ = remove(filter, Instant.now().plus(Duration.ofDays(365)));
        var _ = store.removeInBatches(RunTable.BATCH, (handle, most) -> new KeyTable(handle).dropReplies(filter, most));
    }

    private long remove(RunFilter filter, Instant upTo) {
        try {
            outbox.flush();
        } catch (DiskFullException e) {
            // Those of an erased project or user are dropped when they can be written.
        }
        return store.removeInBatches(RunTable.BATCH, (handle, most) -> new RunTable(handle).remove(filter, upTo, most));
    }

    private void tidy() {
        try {
            while (store.hastyTransaction(handle -> new RunTable(handle).removeExpired(_ -> true)
                            + new KeyTable(handle).removeExpired(_ -> true)
                            + new RecentErasures(handle).forgetOld(store))
                    > 0) {
                // A batch at a time, so that other writers get their turns.
            }
        } catch (BelljarException e) {
            progress.report("Expired records of runs could not be removed. " + e.getMessage());
        }
    }

    private int add(Handle handle, List<RunEntry> entries) {
        var table = new RunTable(handle);
        var erasures = new RecentErasures(handle);
        // A call can open its project after an erasure that it arrived before. Its versions then need their run.
        var kept = entries.stream()
                .filter(entry -> !erasures.tookEither(entry.caller(), entry.projectId(), entry.began())
                        || table.hasVersions(entry.id()))
                .toList();
        table.add(kept, settings.get(LedgerOptions.RUN_RETENTION), settings.get(LedgerOptions.RUN_RECORD_SIZE));
        new UsageTable(handle).add(entries);
        return table.removeExpired(store.reach(accounts(entries)));
    }

    /** A commit that seemed to fail may have been carried out, if the connection to the database broke just then. */
    private List<RunEntry> unrecorded(Handle handle, List<RunEntry> entries) {
        var recorded = store.isShared()
                ? new RunTable(handle)
                        .existing(entries.stream().map(RunEntry::id).toList())
                : Set.<String>of();
        return entries.stream().filter(entry -> !recorded.contains(entry.id())).toList();
    }

    private static Set<String> accounts(List<RunEntry> entries) {
        return entries.stream().map(entry -> entry.summary().account()).collect(Collectors.toSet());
    }

    /** None stands for all. */
    private static Set<String> locked(List<RunEntry> entries) {
        return entries.stream().anyMatch(entry -> isFolder(entry.project())) ? Set.of() : accounts(entries);
    }

    /** A real folder's list may have runs of the accounts that had it before, and those make way too. */
    private static boolean isFolder(Optional<Project> project) {
        return project.filter(Project::isFolder).isPresent();
    }

    private RunEntry abridge(RunEntry entry, Optional<Instant> listedAt) {
        var content = settings.get(LedgerOptions.RECORD_CONTENT)
                ? entry.content()
                : entry.content().withoutText();
        return new RunEntry(
                entry.summary(),
                content.within(settings.get(LedgerOptions.RECORDED_OUTPUT)),
                entry.project(),
                listedAt,
                entry.began());
    }

    private <T> T read(Function<Handle, T> queries) {
        flush();
        return store.read(queries);
    }
}
