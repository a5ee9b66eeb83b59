package dev.belljar.config;

import dev.belljar.core.ByteSize;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Every setting, declared once, here or in a class beside this one. Flags, variables, file keys and help texts all come from here. */
public final class Options {
    public enum BackendChoice {
        AUTO,
        NATIVE,
        DOCKER
    }

    public enum Confirm {
        ASK,
        OFF
    }

    public enum PythonMode {
        RESTRICTED,
        FULL
    }

    private static final List<Setting<?>> ALL = new ArrayList<>();

    public static final Setting<Path> CONFIG = add(Setting.path(
            "config", "FILE", "The TOML settings file. Default: belljar/config.toml in the XDG config directory."));
    public static final Setting<Path> DATA =
            add(Setting.path("data", "DIR", "Where state is kept. Default: belljar in the XDG data directory."));

    // What runs the code.
    public static final Setting<BackendChoice> BACKEND = add(
            Setting.choice("backend", BackendChoice.class, "auto takes native where a trial run passes, else Docker.")
                    .orElse("auto"));
    public static final Setting<String> IMAGE = add(Setting.text(
            "image",
            "NAME",
            "host, toolbox or another built image, a root folder, or an OCI reference. Default: toolbox once built;"
                    + " else host on native, and"
                    + " nikolaik/python-nodejs:python3.12-nodejs22-slim on Docker."));
    public static final Setting<Path> PYTHON = add(
            Setting.path("python", "FILE", "The Python of the host image, such as a venv's. Default: the system's."));
    public static final Setting<Path> NODE =
            add(Setting.path("node", "FILE", "The Node.js of the host image. Default: the system's."));
    public static final Setting<Boolean> FORK = add(Setting.toggle(
                    "fork",
                    "Fork native sandboxes from a template. off gives each its own address layout and hash seed.")
            .orElse("on"));
    public static final Setting<Integer> SANDBOX_UID = add(Setting.count(
            "sandbox-uid",
            1,
            Integer.MAX_VALUE,
            "The host uid of native sandboxes when Belljar is root. Default: an unused one."));
    public static final Setting<String> DOCKER_HOST = add(Setting.text(
            "docker-host", "URL", "The Docker or Podman engine. Default: DOCKER_HOST, else the usual sockets."));
    public static final Setting<String> DOCKER_RUNTIME = add(
            Setting.text("docker-runtime", "NAME", "The engine's runtime for sandboxes, such as runsc for gVisor."));
    public static final Setting<Boolean> ALLOW_WEAK_LIMITS = add(
            Setting.toggle(
                    "allow-weak-limits",
                    "Run even where a limit that doctor lists as missing cannot be had. Default: on, but off for a server beyond loopback."));
    public static final Setting<Confirm> CONFIRM = add(Setting.choice(
                    "confirm",
                    Confirm.class,
                    "Whether execute_python and execute_shell_command need a person's confirmation.")
            .orElse("ask"));
    public static final Setting<Duration> APPROVAL_TIMEOUT = add(Setting.duration(
                    "approval-timeout",
                    "How long a person has to answer a call, and then its caller to use the approval.")
            .orElse("5m"));
    public static final Setting<Integer> MAX_APPROVALS =
            add(Setting.count("max-approvals", 1, 10_000, "One account's calls that may wait for a person's answer.")
                    .orElse("100"));

    // One run.
    public static final Setting<ByteSize> MEMORY =
            add(Setting.size("memory", "32MiB", "4TiB", "Memory of a one-shot sandbox, its scratch files included.")
                    .orElse("512MiB"));
    public static final Setting<Integer> PROCESSES =
            add(Setting.count("processes", 16, 1_000_000, "Processes and threads in a sandbox.")
                    .orElse("256"));
    public static final Setting<Double> CORES =
            add(Setting.cores("cores", "CPU of a one-shot sandbox.").orElse("1"));
    public static final Setting<ByteSize> TMP_SIZE =
            add(Setting.size("tmp-size", "1MiB", "4TiB", "Size of /tmp.").orElse("256MiB"));
    public static final Setting<ByteSize> SHM_SIZE =
            add(Setting.size("shm-size", "1MiB", "4TiB", "Size of /dev/shm.").orElse("64MiB"));
    public static final Setting<Duration> DEFAULT_TIMEOUT = add(Setting.duration(
            "default-timeout",
            "The wall-clock limit of a call that names none. Default: 30s, or max-timeout if less."));
    public static final Setting<Duration> MAX_TIMEOUT =
            add(Setting.duration("max-timeout", "The longest wall-clock limit that a call may ask for.")
                    .orElse("600s"));
    public static final Setting<ByteSize> MAX_CODE = add(
            Setting.size("max-code", "1KiB", "16MiB", "Size of a call's code.").orElse("256KiB"));
    public static final Setting<ByteSize> MAX_STDIN =
            add(Setting.size("max-stdin", "0", "16MiB", "Size of a call's stdin argument.")
                    .orElse("1MiB"));
    public static final Setting<ByteSize> MAX_OUTPUT =
            add(Setting.size("max-output", "1KiB", "256MiB", "How much is kept of stdout, and of stderr.")
                    .orElse("1MiB"));

    // Projects.
    public static final Setting<Path> PROJECT =
            add(Setting.path("project", "DIR", "A real folder to use as the project default."));
    public static final Setting<String> PROJECT_ACCOUNT =
            add(Setting.text("project-account", "NAME", "The only account that has that folder. Default: local."));
    public static final Setting<List<String>> PROTECTED_NAMES = add(list(
                    "protected-names",
                    "NAMES",
                    "Files and folders that host programs execute, which are never written in that folder."
                            + " The word usual stands for Belljar's own list.",
                    "[^*?]+",
                    "names without wildcards, such as .vscode or .config/fish")
            .orElse(ProtectedNames.USUAL));
    public static final Setting<ByteSize> PROJECT_MEMORY =
            add(Setting.size("project-memory", "32MiB", "4TiB", "Memory of a project's sandbox, its files included.")
                    .orElse("4GiB"));
    public static final Setting<Double> PROJECT_CORES =
            add(Setting.cores("project-cores", "CPU of a project's sandbox.").orElse("2"));
    public static final Setting<ByteSize> WORK_SIZE =
            add(Setting.size("work-size", "1MiB", "4TiB", "Size of /work.").orElse("2GiB"));
    public static final Setting<ByteSize> MAX_FILE_SIZE =
            add(Setting.size("max-file-size", "1", "4TiB", "Size of one file of a project.")
                    .orElse("256MiB"));
    public static final Setting<ByteSize> MAX_MIRROR_SIZE =
            add(Setting.size("max-mirror-size", "1", "4TiB", "Size of the files that go into one run.")
                    .orElse("1GiB"));
    public static final Setting<Integer> MAX_MIRROR_FILES = add(Setting.count(
                    "max-mirror-files", 1, 10_000_000, "Files that go into one run, and files that one run may change.")
            .orElse("100000"));
    public static final Setting<ByteSize> QUOTA =
            add(Setting.size("quota", "0", "1024TiB", "Distinct content in all of one account's versions.")
                    .orElse("50GiB"));
    public static final Setting<Integer> QUOTA_RECORDS =
            add(Setting.count("quota-records", 0, Integer.MAX_VALUE, "One account's versions and recorded runs.")
                    .orElse("5000000"));
    public static final Setting<List<String>> MEDIA_TOOLS = add(list(
            "media-tools",
            "NAMES",
            "The agent's other tools for music, sound and speech, to which code_execute's description sends it.",
            "(music|sound|speech)_generate",
            "some of music_generate, sound_generate and speech_generate"));

    // Python sessions.
    public static final Setting<PythonMode> PYTHON_MODE = add(
            Setting.choice("python-mode", PythonMode.class, "The mode of a new session whose first call names none.")
                    .orElse("restricted"));
    public static final Setting<Boolean> ALLOW_FULL_MODE =
            add(Setting.toggle("allow-full-mode", "Whether sessions may use full mode.")
                    .orElse("on"));
    public static final Setting<Integer> MAX_SESSIONS = add(
            Setting.count(
                    "max-sessions",
                    0,
                    100_000,
                    "Open sessions of one account, with those of its users. Default: one for each 16 MiB of total-memory, and at least 128."));
    public static final Setting<Duration> SESSION_IDLE =
            add(Setting.duration("session-idle", "How long a session lasts without a call.")
                    .orElse("30m"));
    public static final Setting<Duration> MAX_SESSION_TIMEOUT = add(Setting.duration(
                    "max-session-timeout", "The longest wall-clock limit that a call to a session may ask for.")
            .orElse("60s"));

    // All runs together.
    public static final Setting<Integer> CONCURRENCY = add(Setting.count(
            "concurrency", 1, 4096, "Runs at one time. Default: four for each core, as far as total-memory allows."));
    public static final Setting<Integer> QUEUE =
            add(Setting.count("queue", 0, 100_000, "Calls that may wait for their turn. More are answered busy.")
                    .orElse("256"));
    public static final Setting<Integer> POOL =
            add(Setting.count("pool", 0, 256, "Ready sandboxes that a server keeps of each kind, at the least.")
                    .orElse("2"));
    public static final Setting<ByteSize> TOTAL_MEMORY = add(Setting.size(
            "total-memory",
            "64MiB",
            "64TiB",
            "Memory of all sandboxes together. Default: three quarters of the machine's."));

    // The HTTP server.
    public static final Setting<String> HOST =
            add(Setting.text("host", "ADDRESS", "The address that the server listens on.")
                    .orElse("127.0.0.1"));
    public static final Setting<Integer> PORT =
            add(Setting.count("port", 0, 65535, "The port that the server listens on; 0 takes a free one.")
                    .orElse("8750"));
    public static final Setting<List<String>> ALLOWED_HOSTS = add(list(
            "allowed-hosts",
            "NAMES",
            "Names by which clients or a proxy reach the server, besides localhost and its addresses; * for any.",
            "\\*|[a-z0-9_][a-z0-9._-]*|\\[[0-9a-f:.]+]",
            "names without a scheme or port, such as sandbox.example.com"));
    public static final Setting<List<String>> ALLOWED_ORIGINS = add(list(
            "allowed-origins",
            "ORIGINS",
            "Origins that requests may come from, besides the server's own.",
            "[a-z][a-z0-9+.-]*://[^/?#@*\\s]+",
            "origins without a path, such as https://app.example.com"));
    public static final Setting<Duration> CLIENT_TIMEOUT = add(Setting.duration(
                    "client-timeout",
                    "How long the server waits for a client to send or to read. It does not limit a run.")
            .orElse("60s"));
    public static final Setting<Integer> MAX_CONNECTIONS =
            add(Setting.count("max-connections", 1, 1_000_000, "Open HTTP connections. More wait to be accepted.")
                    .orElse("4096"));
    public static final Setting<ByteSize> REQUEST_MEMORY = add(Setting.size(
            "request-memory",
            "1MiB",
            "1TiB",
            "Size of the bodies of all unanswered requests together. Default: an eighth of the JVM's heap."));

    private Options() {}

    public static List<Setting<?>> all() {
        return Stream.of(
                        ALL,
                        McpOptions.ALL,
                        StorageOptions.ALL,
                        AccountOptions.ALL,
                        ReceiptOptions.ALL,
                        LedgerOptions.ALL,
                        OperationOptions.ALL,
                        SandboxOptions.ALL,
                        TlsOptions.ALL,
                        ReplicaOptions.ALL,
                        NetworkOptions.ALL,
                        RunCodeOptions.ALL,
                        GradingOptions.ALL,
                        TestgenOptions.ALL)
                .flatMap(List::stream)
                .toList();
    }

    /** Items with commas between them, in lower case, each of the given form. */
    static Setting<List<String>> list(String name, String label, String description, String form, String expected) {
        return new Setting<>(name, label, Optional.empty(), description, value -> {
            var items = Arrays.stream(value.toLowerCase(Locale.ROOT).split(","))
                    .map(String::strip)
                    .filter(item -> !item.isEmpty())
                    .toList();
            if (!items.stream().allMatch(item -> item.matches(form))) {
                throw new IllegalArgumentException("expected " + expected + ", with commas between them");
            }
            return items;
        });
    }

    private static <T> Setting<T> add(Setting<T> setting) {
        ALL.add(setting);
        return setting;
    }
}
