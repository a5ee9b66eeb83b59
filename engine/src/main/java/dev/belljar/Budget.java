package dev.belljar;

import com.sun.management.OperatingSystemMXBean;
import dev.belljar.config.NetworkOptions;
import dev.belljar.config.Options;
import dev.belljar.config.SandboxOptions;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.lasting.SandboxLimits;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.session.SessionLimits;
import dev.belljar.session.SessionMode;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.workspace.path.ProjectLimits;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Turns the settings into limits, with the defaults that depend on the machine or on each other. */
final class Budget {
    private static final Duration USUAL_TIMEOUT = Duration.ofSeconds(30);
    private static final int RUNS_PER_CORE = 4;
    private static final int LEAST_SESSIONS = 128;
    private static final int MOST_SESSIONS = 100_000;

    /** Room for the template, for each sandbox in the pool, and for an idle session. */
    private static final ByteSize WAITING_SANDBOX = ByteSize.mebibytes(16);

    private final Settings settings;
    private final ByteSize totalMemory;

    Budget(Settings settings) {
        this.settings = settings;
        this.totalMemory = settings.find(Options.TOTAL_MEMORY).orElseGet(Budget::mostOfTheMachine);
    }

    ByteSize totalMemory() {
        return totalMemory;
    }

    int concurrency() {
        long waiting = WAITING_SANDBOX.bytes() * (1 + (long) settings.get(Options.POOL) * Language.values().length);
        long fitting =
                (totalMemory.bytes() - waiting) / settings.get(Options.MEMORY).bytes();
        return settings.find(Options.CONCURRENCY)
                .orElse(Math.clamp(
                        fitting, 1, RUNS_PER_CORE * Runtime.getRuntime().availableProcessors()));
    }

    CallLimits callLimits() {
        var longest = settings.get(Options.MAX_TIMEOUT);
        var usual = settings.find(Options.DEFAULT_TIMEOUT).orElse(Collections.min(List.of(USUAL_TIMEOUT, longest)));
        if (usual.compareTo(longest) > 0) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "default-timeout cannot be longer than max-timeout.");
        }
        var tmp = new Limits.Scratch("/tmp", settings.get(Options.TMP_SIZE));
        var shm = new Limits.Scratch("/dev/shm", settings.get(Options.SHM_SIZE));
        var work = new Limits.Scratch(CallLimits.PROJECT_WORKDIR, settings.get(Options.WORK_SIZE));
        int processes = settings.get(Options.PROCESSES);
        var oneShot =
                new Limits(settings.get(Options.MEMORY), processes, settings.get(Options.CORES), List.of(tmp, shm));
        var project = new Limits(
                settings.get(Options.PROJECT_MEMORY),
                processes,
                settings.get(Options.PROJECT_CORES),
                List.of(new Limits.Scratch("/tmp", roomForPackages(Options.TMP_SIZE, Options.WORK_SIZE)), shm, work));
        return new CallLimits(
                settings.get(Options.MAX_CODE),
                settings.get(Options.MAX_STDIN),
                settings.get(Options.MAX_OUTPUT),
                usual,
                longest,
                oneShot,
                project,
                settings.find(Options.MEDIA_TOOLS).orElse(List.of()));
    }

    SessionLimits sessionLimits(CallLimits calls) {
        boolean usuallyFull = settings.get(Options.PYTHON_MODE) == Options.PythonMode.FULL;
        if (usuallyFull && !settings.get(Options.ALLOW_FULL_MODE)) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "python-mode cannot be full while allow-full-mode is off.");
        }
        return new SessionLimits(
                mostSessions(),
                settings.get(Options.SESSION_IDLE),
                Collections.min(List.of(settings.get(Options.MAX_SESSION_TIMEOUT), calls.maxTimeout())),
                usuallyFull ? SessionMode.FULL : SessionMode.RESTRICTED,
                settings.get(Options.ALLOW_FULL_MODE),
                calls.output(),
                calls.projectProfile(Language.PYTHON));
    }

    private int mostSessions() {
        return settings.find(Options.MAX_SESSIONS)
                .orElse(Math.clamp(totalMemory.bytes() / WAITING_SANDBOX.bytes(), LEAST_SESSIONS, MOST_SESSIONS));
    }

    SandboxLimits sandboxLimits(CallLimits calls) {
        return new SandboxLimits(
                calls.project(),
                settings.get(SandboxOptions.ROOT_SIZE),
                settings.get(SandboxOptions.MOST),
                settings.get(SandboxOptions.MAX_TIMEOUT),
                mostSessions(),
                settings.get(Options.SESSION_IDLE));
    }

    ProjectLimits projectLimits() {
        return new ProjectLimits(
                roomForPackages(Options.MAX_FILE_SIZE, Options.MAX_MIRROR_SIZE),
                settings.get(Options.MAX_MIRROR_SIZE),
                settings.get(Options.MAX_MIRROR_FILES),
                settings.get(Options.QUOTA),
                settings.get(Options.QUOTA_RECORDS));
    }

    /** Wheels are downloaded to /tmp, and some hold a single library of several hundred megabytes. */
    private ByteSize roomForPackages(Setting<ByteSize> limit, Setting<ByteSize> wider) {
        long usual = settings.get(limit).bytes();
        boolean stays =
                settings.isSet(limit) || settings.get(NetworkOptions.PACKAGES).isEmpty();
        return new ByteSize(stays ? usual : Math.max(usual, settings.get(wider).bytes()));
    }

    /** The JVM's figure already allows for a container's memory limit. */
    private static ByteSize mostOfTheMachine() {
        long memory =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        return ByteSize.mebibytes((memory / 4 * 3) >> 20);
    }
}
