package dev.belljar.sandboxfusion;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.admission.Shares;
import dev.belljar.config.RunCodeOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.record.RunOrder;
import dev.belljar.run.CarriedFiles;
import dev.belljar.run.Job;
import dev.belljar.run.MemoryShortage;
import dev.belljar.run.RunResult;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Program;
import dev.belljar.sandboxfusion.RunCodeReply.Step;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.SourceText;
import dev.belljar.tool.api.TestDataLimits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs code as SandboxFusion does. */
public final class RunCode {
    private static final String RECORDED_AS = "run_code";

    /** A reply's files may be this many times as large as one of its outputs. */
    private static final int FETCH_FACTOR = 4;

    private static final int HEAP_SHARE = 8;

    private final Runner runner;
    private final CallLimits limits;
    private final TestDataLimits data;
    private final RunCodeRequest.Reader reader;
    private final Optional<String> account;
    private final Duration wait;

    /** For compiled programs that wait for their turn to run. */
    private final Shares binaries = new Shares(Math.max(
            Shares.totalFor(Cpp.LARGEST_BINARY.bytes()), Runtime.getRuntime().maxMemory() / HEAP_SHARE));

    public RunCode(Belljar belljar, Settings settings) {
        this.runner = belljar.runner();
        this.limits = belljar.limits();
        this.data = belljar.testData();
        this.reader = new RunCodeRequest.Reader(limits, data);
        this.account = settings.find(RunCodeOptions.ACCOUNT).map(Names::account);
        this.wait = settings.get(RunCodeOptions.WAIT);
    }

    /** The account of callers with no key. Empty unless the operator has turned this on. */
    public Optional<String> account() {
        return account;
    }

    /** How long a call may wait before its compile_timeout is known. */
    public Duration patience() {
        return wait;
    }

    public ByteSize largestStdin() {
        return data.stdin();
    }

    public ObjectNode requestSchema() {
        return reader.schema();
    }

    /**
     * Waits for its turn, and runs the request to its end.
     *
     * @param admit counts the call against its account's rate, or refuses it
     * @throws BelljarException if the request is wrong, or has no result but may have one when it is sent again
     */
    public RunCodeReply call(JsonNode body, Caller caller, BusyRetry hold, Runnable admit) {
        var errand = new Errand(reader.read(body), caller, hold);
        hold.run(errand.request.language().equals("cpp") ? wait : errand.patienceToRun, admit);
        String language = errand.request.language();
        try {
            return language.equals("cpp")
                    ? errand.compileAndRun()
                    : Language.named(language).map(errand::interpret).orElseGet(() -> unsupported(language));
        } catch (BelljarException e) {
            if (BusyRetry.lacksInterpreter(e)) {
                return RunCodeReply.sandboxError(e.getMessage());
            }
            throw e;
        }
    }

    private static RunCodeReply unsupported(String language) {
        return RunCodeReply.sandboxError("Belljar does not run the language " + Arguments.quote(language)
                + ". It runs python, nodejs, bash and cpp.");
    }

    /** @param patience how long after the call's arrival it may begin */
    private record Task(
            Language language,
            String code,
            String stdin,
            Duration timeout,
            Optional<ByteSize> memory,
            Duration patience) {}

    private record Ran(RunResult run, CarriedFiles files) {}

    /** One call. Each of its steps has a fresh sandbox. */
    private final class Errand {
        private final RunCodeRequest request;
        private final Caller caller;
        private final BusyRetry hold;
        private final List<String> notes;
        private final List<String> wanted;

        /** A caller allows for compiling in every language, so what that did not take may be spent waiting. */
        private final Duration patienceToRun;

        Errand(RunCodeRequest request, Caller caller, BusyRetry hold) {
            this.request = request;
            this.caller = caller;
            this.hold = hold;
            this.patienceToRun = wait.plus(request.compileTimeout());
            this.notes = new ArrayList<>(request.notes());
            this.wanted = request.fetch().stream()
                    .flatMap(name -> RunCodeFiles.path(name).stream())
                    .toList();
            if (wanted.size() < request.fetch().size()) {
                notes.add("Only files in the working directory, /tmp, can be fetched.");
            }
        }

        RunCodeReply interpret(Language language) {
            return run(null, language, SourceText.tidy("code", language, request.code()), request.files(), Set.of());
        }

        RunCodeReply compileAndRun() {
            RunCodeFiles.requireFree(request.files(), Cpp.BINARY);
            var files = new HashMap<>(request.files());
            files.put(Cpp.SOURCE, request.code().getBytes(UTF_8));
            // A limit that is meant for the program must not starve the compiler.
            var memory = request.memory()
                    .filter(size -> size.bytes() > limits.oneShot().memory().bytes());
            var compiling = step(
                    new Task(Language.BASH, Cpp.COMPILE, "", request.compileTimeout(), memory, wait),
                    () -> new CarriedFiles(files, Set.of(), List.of(Cpp.BINARY), Cpp.LARGEST_BINARY));
            var missing = Cpp.missing(compiling.run());
            if (missing.isPresent()) {
                return RunCodeReply.sandboxError(missing.get());
            }
            var compiled = Step.of(compiling.run());
            if (!compiled.succeeded()) {
                return RunCodeReply.of(compiled, null, Map.of(), notes);
            }
            byte[] binary = compiling.files().found().get(Cpp.BINARY);
            if (binary == null) {
                return RunCodeReply.sandboxError(
                        "The compiled program is over the limit of " + Cpp.LARGEST_BINARY + ".");
            }
            hold.run(patienceToRun, () -> {
                if (!binaries.tryTake(caller.account(), binary.length)) {
                    throw new BelljarException(
                            ErrorCode.BUSY, "Too many compiled programs wait to run. Try again shortly.");
                }
            });
            try {
                files.put(Cpp.BINARY, binary);
                return run(compiled, Language.BASH, Cpp.START, files, Set.of(Cpp.BINARY));
            } finally {
                binaries.giveBack(caller.account(), binary.length);
            }
        }

        private RunCodeReply run(
                @Nullable Step compiled,
                Language language,
                String code,
                Map<String, byte[]> files,
                Set<String> executable) {
            var room = new ByteSize(FETCH_FACTOR * limits.output().bytes());
            var ran = step(
                    new Task(language, code, request.stdin(), request.runTimeout(), request.memory(), patienceToRun),
                    () -> new CarriedFiles(files, executable, wanted, room));
            notes.addAll(ran.files().notes());
            return RunCodeReply.of(
                    compiled,
                    Step.of(ran.run()),
                    RunCodeFiles.named(request.fetch(), ran.files().found()),
                    notes);
        }

        private Ran step(Task task, Supplier<CarriedFiles> files) {
            var ran = hold.get(task.patience(), () -> attempt(task, files));
            notes.addAll(ran.run().warnings());
            if (ran.run().stdoutTruncated() || ran.run().stderrTruncated()) {
                notes.add("Output beyond " + data.output() + " was dropped.");
            }
            return ran;
        }

        private Ran attempt(Task task, Supplier<CarriedFiles> files) {
            var program = new Program(task.code(), task.stdin(), Optional.empty(), task.timeout(), data.output());
            var plain = limits.oneShotProfile(task.language());
            var job = new Job(plain.withLimits(plain.limits().asJudged()), program)
                    .withMemory(task.memory())
                    .patiently();
            var order = RunOrder.of(caller, RECORDED_AS).withCode(request.code());
            var own = new Cancellation();
            var overdue = new Alarm(hold.left(task.patience()), own::cancelUnlessBegun);
            // In a crowd its time passes slowly, and the answer must still arrive while the caller listens.
            var late = new Alarm(hold.left(task.patience().plus(task.timeout())), own::cancel);
            try (overdue;
                    late;
                    var _ = hold.cancellation().onCancel(own::cancel)) {
                var ran = runOnce(order, job, files.get(), own);
                if (late.hasRung()) {
                    noteCrowding(ran.run(), task.timeout());
                } else if (ran.run().endedBy() == EndedBy.CANCEL) {
                    throw new BelljarException(ErrorCode.UNAVAILABLE, "The call was cancelled, so there is no result.");
                }
                return ran;
            } catch (BelljarException e) {
                if (overdue.hasRung() && !own.hasBegun()) {
                    throw new BelljarException(
                            ErrorCode.BUSY,
                            "The program's turn did not come in the time that " + RunCodeOptions.WAIT.flag()
                                    + " allows, so it was not run. Try again.",
                            e);
                }
                throw e;
            }
        }

        /** Always to refuse would make a caller send each endless loop again, to a machine that is full already. */
        private void noteCrowding(RunResult run, Duration timeout) {
            Long cpu = run.cpuMs();
            if (run.endedBy() == EndedBy.CANCEL && cpu != null && 2 * cpu < timeout.toMillis()) {
                throw new BelljarException(
                        ErrorCode.BUSY, "The machine was too busy to give the program its time. Try again.");
            }
            notes.add("The machine was so busy that the program may not have had all of its time.");
        }

        /** A caller scores the program by its result, so what was not the program's doing must not be one. */
        private Ran runOnce(RunOrder order, Job job, CarriedFiles files, Cancellation cancellation) {
            var observed = runner.run(order, job, files, cancellation);
            if (observed.shortage() == MemoryShortage.SERVER) {
                throw new BelljarException(
                        ErrorCode.BUSY, "The server's --total-memory ran out during the run. Try again shortly.");
            }
            return new Ran(observed.run(), files);
        }
    }
}
