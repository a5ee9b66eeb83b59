package dev.belljar;

import dev.belljar.account.Accounts;
import dev.belljar.account.Keys;
import dev.belljar.account.Names;
import dev.belljar.admission.Admission;
import dev.belljar.admission.MemoryLedger;
import dev.belljar.approval.Approvals;
import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Progress;
import dev.belljar.egress.Gateway;
import dev.belljar.egress.Internet;
import dev.belljar.grading.Grader;
import dev.belljar.lasting.LastingSandboxes;
import dev.belljar.lasting.ShellSessions;
import dev.belljar.record.IdempotentCalls;
import dev.belljar.record.Runs;
import dev.belljar.replica.Replica;
import dev.belljar.replica.Replicas;
import dev.belljar.run.BackendChooser;
import dev.belljar.run.Doctor;
import dev.belljar.run.ImageIdentity;
import dev.belljar.run.Runner;
import dev.belljar.run.SandboxPools;
import dev.belljar.run.TrialRuns;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Language;
import dev.belljar.session.Sessions;
import dev.belljar.store.Store;
import dev.belljar.testgen.TestGenerator;
import dev.belljar.tool.Catalogue;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.TestDataLimits;
import dev.belljar.tool.code.JobParameters;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.folder.FolderSettings;
import dev.belljar.workspace.versions.EraseResult;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The engine, wired in one place. Opening it starts nothing; closing it ends every sandbox that it made. */
public final class Belljar implements AutoCloseable {
    private static final Duration MEMORY_PATIENCE = Duration.ofSeconds(20);

    private final Settings settings;
    private final CallLimits limits;
    private final BackendChooser chooser;
    private final SandboxPools sandboxes;
    private final Catalogue tools;
    private final TestDataLimits testData;
    private final Store store;
    private final Replicas replicas;
    private final Keys keys;
    private final Accounts accounts;
    private final Receipts receipts;
    private final Runs runs;
    private final Runner runner;
    private final IdempotentCalls retries;
    private final Admission admission;
    private final Projects projects;
    private final Sessions sessions;
    private final LastingSandboxes lasting;
    private final ShellSessions shells;
    private final Approvals approvals;
    private final Grader grader;
    private final Gateway gateway;

    private Belljar(Settings settings, Progress progress) {
        var budget = new Budget(settings);
        this.settings = settings;
        this.limits = budget.callLimits();
        var trials = new TrialRuns(limits.oneShotProfile(Language.PYTHON));
        Function<Settings, BackendChooser> choosers = chosen -> new BackendChooser(
                Providers.candidates(chosen, budget, progress),
                trials,
                settings.find(Options.ALLOW_WEAK_LIMITS).orElse(true));
        this.chooser = choosers.apply(settings);
        this.sandboxes = new SandboxPools(chooser, budget.totalMemory());

        sandboxes.offerImages(image -> choosers.apply(settings.with(Options.IMAGE, image)));
        this.store = new Store(settings);
        this.replicas = new Replicas(store);
        this.keys = new Keys(store);
        this.accounts = new Accounts(store, settings);
        this.receipts = new Receipts(store, settings);
        this.runs = new Runs(store, settings, receipts, progress);
        this.retries = new IdempotentCalls(store, settings, (account, impatience, work) -> {
            try (var _ = admission().acquire(account, impatience)) {
                return work.get();
            }
        });
        this.admission = new Admission(
                budget.concurrency(),
                settings.get(Options.QUEUE),
                new MemoryLedger(sandboxes, MEMORY_PATIENCE),
                accounts,
                store,
                replicas);
        this.projects = new Projects(store, budget.projectLimits(), FolderSettings.in(settings), runs::flush);
        this.gateway = new Gateway(settings, System.getenv(), Internet.REAL, accounts::egress);
        this.runner = new Runner(admission, sandboxes, runs, gateway);
        this.sessions = new Sessions(runner, projects, store, replicas, budget.sessionLimits(limits));
        this.lasting = new LastingSandboxes(
                runner,
                projects,
                store,
                replicas,
                settings.get(Options.DATA),
                budget.sandboxLimits(limits),
                name -> new Images(settings, progress).has(name));
        this.shells = new ShellSessions(runner, store, replicas, budget.sandboxLimits(limits));
        this.approvals = new Approvals(
                store,
                new Approvals.Limits(settings.get(Options.APPROVAL_TIMEOUT), settings.get(Options.MAX_APPROVALS)));
        this.testData = TestDataLimits.of(settings, budget.concurrency());
        this.grader = new Grader(runner, new JobParameters(limits, testData), settings);
        this.tools = new Catalogue(
                runner,
                projects,
                sessions,
                shells,
                approvals,
                admission,
                retries,
                new TestGenerator(runner, settings),
                gateway,
                settings.get(Options.CONFIRM) != Options.Confirm.OFF,
                limits);
    }

    /** If a real folder is a project, this also finishes any update of it that a crash cut short. */
    public static Belljar open(Settings settings, Progress progress) {
        var belljar = new Belljar(settings, progress);
        try {
            belljar.projects.repair();
            return belljar;
        } catch (RuntimeException e) {
            belljar.close();
            throw e;
        }
    }

    /** For a long-lived process, before its first call: starts the back end and fills the pool, in the background. */
    public void keepWarm() {
        var usual = Runtimes.usual(limits::oneShotProfile).stream()
                .map(plain -> gateway.usual().isNone() ? plain : Runtimes.suiting(gateway.equip(plain), ""));
        sandboxes.keepWarm(usual.distinct().toList(), settings.get(Options.POOL));
        runs.keepTidy();
    }

    /** For a process that will make many runs, before its first: keeps sandboxes ready of the kinds that it uses. */
    public void keepPool() {
        sandboxes.pool(settings.get(Options.POOL));
    }

    /** Whether other machines may be using the same store, so that a server has to be a replica. */
    public boolean isShared() {
        return store.isShared();
    }

    /** For a server, before its first call: makes it one of the replicas on its store, which reach it at the address. */
    public Replica join(String address, String fingerprint) {
        admission.share();
        sessions.share();
        shells.share();
        var self = replicas.join(address, fingerprint);
        gateway.ownPorts()
                .addReplicas(() -> Stream.concat(Stream.of(self), replicas.others().stream())
                        .map(Replica::address)
                        .toList());
        return self;
    }

    public Replicas replicas() {
        return replicas;
    }

    public ImageIdentity imageIdentity() {
        return new ImageIdentity(sandboxes, new TrialRuns(limits.oneShotProfile(Language.PYTHON)));
    }

    public Gateway gateway() {
        return gateway;
    }

    public Grader grader() {
        return grader;
    }

    public Catalogue tools() {
        return tools;
    }

    public Runner runner() {
        return runner;
    }

    public CallLimits limits() {
        return limits;
    }

    public TestDataLimits testData() {
        return testData;
    }

    public Projects projects() {
        return projects;
    }

    public Sessions sessions() {
        return sessions;
    }

    public LastingSandboxes lasting() {
        return lasting;
    }

    public Approvals approvals() {
        return approvals;
    }

    /** Removes a project for good. Its approvals and sessions go first, so that neither writes to it again. Its runs go last, when no call under way can add one. */
    public EraseResult eraseProject(Caller caller, String name) {
        return eraseProject(caller, name, () -> {});
    }

    /** For a replica, where {@code elsewhere} ends the sessions that the others have. */
    public EraseResult eraseProject(Caller caller, String name, Runnable elsewhere) {
        var project = projects.open(caller, name);
        return erase(
                () -> {
                    approvals.erase(caller, Optional.of(name));
                    elsewhere.run();
                    sessions.closeOn(caller, name);
                    shells.erase(caller, Optional.of(name));
                    lasting.erase(caller, Optional.of(name));
                    sandboxes.forget(project.id()::equals);
                    return project.erase();
                },
                () -> runs.erase(project));
    }

    /** Removes all that one of an account's users has, for good. */
    public EraseResult eraseUser(String account, String user) {
        return eraseUser(account, user, () -> {});
    }

    /** For a replica, where {@code elsewhere} ends the sessions that the others have. */
    public EraseResult eraseUser(String account, String user, Runnable elsewhere) {
        var caller = new Caller(account, Optional.of(Names.user(user)));
        return erase(
                () -> {
                    approvals.erase(caller, Optional.empty());
                    elsewhere.run();
                    sessions.erase(caller);
                    shells.erase(caller, Optional.empty());
                    lasting.erase(caller, Optional.empty());
                    sandboxes.forget(_ -> true);
                    return projects.eraseUser(account, user);
                },
                () -> runs.eraseUser(account, user));
    }

    /** The code and output go even where the content of files cannot yet. */
    private EraseResult erase(Supplier<EraseResult> files, Runnable records) {
        try {
            return store.freeing(files);
        } finally {
            records.run();
        }
    }

    public Accounts accounts() {
        return accounts;
    }

    public Receipts receipts() {
        return receipts;
    }

    public Runs runs() {
        return runs;
    }

    public IdempotentCalls retries() {
        return retries;
    }

    public Admission admission() {
        return admission;
    }

    public Keys keys() {
        return keys;
    }

    /** Makes or upgrades the data directory now, and throws if it is unusable. Otherwise that waits for first need. */
    public void openStore() {
        var _ = store.blobs();
    }

    /** Why prunes and erasures can remove no content, if so: the database may be a copy. */
    public Optional<String> objectionToRemoval() {
        return store.blobs().objection();
    }

    /** Passes when a recent real run did, and otherwise throws the {@link dev.belljar.core.BelljarException} to show. */
    public SandboxPools.Health readiness() {
        return sandboxes.health();
    }

    /** The same, and the store must be able to take writes too. */
    public SandboxPools.Health health() {
        store.check();
        return readiness();
    }

    /** Does all pulling now, and proves the back end with a real run. */
    public SandboxPools.Health setUp() {
        return sandboxes.setUp();
    }

    public List<Doctor.Finding> examine() {
        return new Doctor(chooser, gateway.examine()).examine();
    }

    /** Call it before cancelling the calls that a stop cannot wait for: they then get a retryable error, not a result. */
    public void beginStop() {
        runner.beginStop();
    }

    @Override
    public void close() {
        try (store;
                runs;
                retries;
                gateway) {
            lasting.close();
            shells.close();
            replicas.close();
            sessions.close();
            sandboxes.close();
        }
    }
}
