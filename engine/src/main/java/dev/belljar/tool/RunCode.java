package dev.belljar.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.account.Names;
import dev.belljar.account.Shares;
import dev.belljar.config.RunCodeOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.ledger.Order;
import dev.belljar.run.CarriedFiles;
import dev.belljar.run.Job;
import dev.belljar.run.Observed;
import dev.belljar.run.RunResult;
import dev.belljar.run.Runner;
import dev.belljar.run.Shortage;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Program;
import dev.belljar.tool.RunCodeReply.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs code as SandboxFusion does. It is no part of the catalogue, since its callers are programs and its form is theirs. */
public final class RunCode {
    private static final String RECORDED_AS = "run_code";

    /** A reply's files may be this many times as large as one of its outputs. */
    private static final int FETCH_FACTOR = 4;

    private static final int HEAP_SHARE = 8;

    private final Runner runner;
    private final CallLimits limits;
    private final RunCodeRequest.Reader reader;
    private final Optional<String> account;
    private final Duration wait;

    /** For compiled programs that wait for their turn to run. */
    private final Shares binaries = new Shares(Math.max(
            Shares.totalFor(Cpp.LARGEST_BINARY.bytes()), Runtime.getRuntime().maxMemory() / HEAP_SHARE));

    public RunCode(Runner runner, CallLimits limits, Settings settings) {
        this.runner = runner;
        this.limits = limits;
        this.reader = new RunCodeRequest.Reader(limits);
        this.account = settings.find(RunCodeOptions.ACCOUNT).map(Names::account);
        this.wait = settings.get(RunCodeOptions.WAIT);
    }

    /** The account of callers with no key. Empty unless the operator has turned this on. */
    public Optional<String> account() {
        return account;
    }

    public ObjectNode requestSchema() {
        return reader.schema();
    }

    /**
     * Waits for its turn, and runs the request to its end.
     *
     * @throws BelljarException if the request is wrong, or has no result but may have one when it is sent again
     */
    public RunCodeReply call(JsonNode body, Caller caller, Cancellation cancellation) {
        var errand = new Errand(reader.read(body), caller, cancellation);
        String language = errand.request.language();
        try {
            return language.equals("cpp")
                    ? errand.compileAndRun()
                    : Language.named(language).map(errand::interpret).orElseGet(() -> unsupported(language));
        } catch (NotConfiguredException e) {
            if (e.reason() == NotConfiguredException.Reason.INTERPRETER_MISSING) {
                return RunCodeReply.sandboxError(e.getMessage());
            }
            throw e;
        }
    }

    private static RunCodeReply unsupported(String language) {
        return RunCodeReply.sandboxError("Belljar does not run the language " + Arguments.quote(language)
                + ". It runs python, nodejs, bash and cpp.");
    }

    /** One call. Each of its steps has a fresh sandbox. */
    private final class Errand {
        private final RunCodeRequest request;
        private final Caller caller;
        private final Cancellation cancellation;
        private final List<String> notes;
        private final List<String> wanted;
        private final long arrived = System.nanoTime();

        Errand(RunCodeRequest request, Caller caller, Cancellation cancellation) {
            this.request = request;
            this.caller = caller;
            this.cancellation = cancellation;
            this.notes = new ArrayList<>(request.notes());
            this.wanted = request.fetch().stream()
                    .flatMap(name -> RunCodeFiles.path(name).stream())
                    .toList();
            if (wanted.size() < request.fetch().size()) {
                notes.add("Only files in the working directory, /tmp, can be fetched.");
            }
        }

        RunCodeReply interpret(Language language) {
            return run(null, language, CodeParameters.tidy(language, request.code()), request.files(), Set.of());
        }

        RunCodeReply compileAndRun() {
            RunCodeFiles.requireFree(request.files(), Cpp.BINARY);
            var files = new HashMap<>(request.files());
            files.put(Cpp.SOURCE, request.code().getBytes(UTF_8));
            var carried = new CarriedFiles(files, Set.of(), List.of(Cpp.BINARY), Cpp.LARGEST_BINARY);
            // A limit that is meant for the program must not starve the compiler.
            var memory = request.memory()
                    .filter(size -> size.bytes() > limits.oneShot().memory().bytes());
            var job = job(Language.BASH, Cpp.COMPILE, "", request.compileTimeout());
            var compiling = step(job.withMemory(memory), carried, wait);
            var lack = Cpp.lack(compiling);
            if (lack.isPresent()) {
                return RunCodeReply.sandboxError(lack.get());
            }
            var compiled = Step.of(compiling);
            if (!compiled.succeeded()) {
                return RunCodeReply.of(compiled, null, Map.of(), notes);
            }
            byte[] binary = carried.found().get(Cpp.BINARY);
            if (binary == null) {
                return RunCodeReply.sandboxError(
                        "The compiled program is over the limit of " + Cpp.LARGEST_BINARY + ".");
            }
            if (!binaries.tryTake(caller.account(), binary.length)) {
                throw new BelljarException(
                        ErrorCode.BUSY, "Too many compiled programs wait to run. Try again shortly.");
            }
            try {
                files.put(Cpp.BINARY, binary);
                return run(compiled, Language.BASH, Cpp.start(request.memory()), files, Set.of(Cpp.BINARY));
            } finally {
                binaries.giveBack(caller.account(), binary.length);
            }
        }

        /** A caller allows for compiling in every language, so what that did not take may be spent waiting. */
        private RunCodeReply run(
                @Nullable Step compiled,
                Language language,
                String code,
                Map<String, byte[]> files,
                Set<String> executable) {
            var carried = new CarriedFiles(
                    files,
                    executable,
                    wanted,
                    new ByteSize(FETCH_FACTOR * limits.output().bytes()));
            var job = job(language, code, request.stdin(), request.runTimeout()).withMemory(request.memory());
            var ran = step(job, carried, wait.plus(request.compileTimeout()));
            notes.addAll(carried.notes());
            return RunCodeReply.of(compiled, Step.of(ran), RunCodeFiles.named(request.fetch(), carried.found()), notes);
        }

        private Job job(Language language, String code, String stdin, Duration timeout) {
            var program = new Program(code, stdin, Optional.empty(), timeout, limits.output());
            var plain = limits.oneShotProfile(language);
            return new Job(plain.withLimits(plain.limits().asJudged()), program).patiently();
        }

        /** @param patience how long after the call's arrival this step may begin */
        private RunResult step(Job job, CarriedFiles files, Duration patience) {
            var own = new Cancellation();
            var overdue = new Alarm(patience.minusNanos(System.nanoTime() - arrived), own::cancelUnlessBegun);
            try (overdue;
                    var _ = cancellation.onCancel(own::cancel)) {
                return vouchedFor(runner.run(Order.of(caller, RECORDED_AS).withCode(request.code()), job, files, own));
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

        /** A caller scores the program by its result, so what was not the program's doing must not be one. */
        private RunResult vouchedFor(Observed observed) {
            var run = observed.run();
            if (observed.shortage() == Shortage.SERVER) {
                throw new BelljarException(
                        ErrorCode.BUSY, "The server's --total-memory ran out during the run. Try again shortly.");
            }
            if (run.endedBy() == EndedBy.CANCEL) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, "The call was cancelled, so there is no result.");
            }
            notes.addAll(run.warnings());
            if (run.stdoutTruncated() || run.stderrTruncated()) {
                notes.add("Output beyond " + limits.output() + " was dropped.");
            }
            return run;
        }
    }
}
