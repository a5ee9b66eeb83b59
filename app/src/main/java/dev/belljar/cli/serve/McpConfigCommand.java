package dev.belljar.cli.serve;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.SettingsCommand;
import dev.belljar.config.McpOptions;
import dev.belljar.config.NetworkOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.Toolset;
import dev.belljar.workspace.folder.FolderSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "mcp-config",
        description = {
            "Prints the settings that make an MCP host start this Belljar.",
            "Settings given here, such as --project, are passed on. It changes no file.",
            "It offers the short list of tools, --tools agent, unless you set tools.",
            "A host that asks before each tool by itself gets --confirm off, unless you set confirm."
        })
public final class McpConfigCommand extends SettingsCommand {
    /** They decide which data, settings and engine Belljar finds, and a host does not have the shell's. */
    private static final List<String> VARIABLES = List.of(
            "XDG_DATA_HOME",
            "XDG_CONFIG_HOME",
            "XDG_RUNTIME_DIR",
            "DOCKER_HOST",
            "DOCKER_CONTEXT",
            "DOCKER_CONFIG",
            "DOCKER_TLS",
            "DOCKER_TLS_VERIFY",
            "AXIS_CODE_SANDBOX_IMAGE");

    /** Without these, the cache would turn to the public indexes, or fail to reach the machine's own. */
    private static final Pattern FOR_PACKAGES = Pattern.compile("(?i)pip_((extra_)?index_url|config_file|cert|proxy)"
            + "|npm_config_(registry|userconfig|cafile)|(https?|no)_proxy|ssl_cert_file|node_extra_ca_certs");

    private static final Pattern SECRET_NAME = Pattern.compile("(key|secret|password|token)$");
    private static final Pattern SECRET_IN_ADDRESS = Pattern.compile("(?i)://[^/]*:.*@|https?://[^/]*@|password=");
    private static final Duration QUEUE_AND_COMMIT = Duration.ofMinutes(1);
    private static final Duration TIME_TO_REPLY = Duration.ofSeconds(10);

    @Parameters(
            arity = "0..1",
            paramLabel = "HOST",
            completionCandidates = McpHost.Words.class,
            description = "One of ${COMPLETION-CANDIDATES}. Then stdout has its settings alone. Default: show all.")
    private @Nullable String hostName;

    @Override
    public Integer call() throws IOException {
        var chosen = Optional.ofNullable(hostName).map(McpConfigCommand::host);
        var settings = settings();
        // In a host, the refusal of an unfit folder would only reach a log.
        FolderSettings.in(settings).ifPresent(FolderSettings::root);
        String launcher = launcher();
        var given = givenSettings(settings);
        var variables = variables(settings);
        if (chosen.isPresent()) {
            System.out.println(entry(chosen.get(), launcher, given, variables, settings));
            advice(chosen.get(), settings).forEach(Diagnostics::say);
        } else {
            for (var host : McpHost.values()) {
                System.out.println("# belljar mcp-config " + host.word());
                advice(host, settings).forEach(line -> System.out.println("# " + line));
                System.out.println(entry(host, launcher, given, variables, settings) + "\n");
            }
        }
        if (settings.find(Options.PROJECT).isEmpty()) {
            Diagnostics.say("To let the agent work on a folder of yours, add --project DIR to this command.");
        }
        if (!settings.isSet(NetworkOptions.PACKAGES)) {
            Diagnostics.say("To let it install packages with pip and npm, add --packages pypi,npm.");
        }
        if (launcher.contains("$") || given.stream().anyMatch(word -> word.contains("$"))) {
            Diagnostics.say("A path or a value has a $, which some hosts take for the start of a variable.");
        }
        return 0;
    }

    private static McpHost host(String name) {
        return McpHost.named(name)
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "HOST cannot be \"" + name + "\": expected one of " + String.join(", ", new McpHost.Words())
                                + "."));
    }

    private static String launcher() throws IOException {
        String named = System.getProperty("belljar.launcher");
        if (named == null) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "Run mcp-config through the belljar launcher, whose path it prints.");
        }
        // After a link to a folder, ".." leads elsewhere than it seems to.
        var path = Path.of(named);
        return (named.contains("/../") ? path.toRealPath() : path.normalize()).toString();
    }

    /** Those of flags and variables, as flags. The server will read the settings file by itself. */
    private List<String> givenSettings(Settings settings) {
        var words = new ArrayList<String>();
        for (var setting : Options.all()) {
            if (!isTyped(setting)
                    && System.getenv().getOrDefault(setting.variable(), "").isEmpty()) {
                continue;
            }
            String value = asWritten(setting, settings).orElseThrow();
            if (settings.get(setting) instanceof Path path) {
                value = path.toString();
            } else if (setting.equals(Options.IMAGE) && Files.isDirectory(Path.of(value, "usr"))) {
                value = Path.of(value).toAbsolutePath().normalize().toString();
            } else if (SECRET_NAME.matcher(setting.name()).find()
                    || SECRET_IN_ADDRESS.matcher(value).find()) {
                sayLeftOut(setting.flag());
                continue;
            }
            words.addAll(
                    value.startsWith("-") ? List.of(setting.flag() + "=" + value) : List.of(setting.flag(), value));
        }
        return words;
    }

    private static SortedMap<String, String> variables(Settings settings) {
        var variables = new TreeMap<String, String>();
        var names = new ArrayList<>(VARIABLES);
        if (!settings.get(NetworkOptions.PACKAGES).isEmpty()) {
            System.getenv().keySet().stream()
                    .filter(FOR_PACKAGES.asMatchPredicate())
                    .forEach(names::add);
        }
        for (String name : names) {
            String value = System.getenv().getOrDefault(name, "");
            if (SECRET_IN_ADDRESS.matcher(value).find()) {
                sayLeftOut(name);
            } else if (!value.isEmpty()) {
                variables.put(name, value);
            }
        }
        // A checkout's launcher may have found its JDK through the shell's JAVA_HOME or PATH. A release has no
        // compiler.
        String java = System.getProperty("java.home");
        if (Files.exists(Path.of(java, "bin/javac"))) {
            variables.put("JAVA_HOME", java);
        }
        return variables;
    }

    private static void sayLeftOut(String name) {
        Diagnostics.say(name + " is left out, since it holds a secret. Put it in Belljar's settings file.");
    }

    /** Empty where only the default applies. */
    private static Optional<String> asWritten(Setting<?> setting, Settings settings) {
        return settings.find(new Setting<String>(setting.name(), "", Optional.empty(), "", Function.identity()));
    }

    private static boolean leavesAskingTo(McpHost host, Settings settings) {
        return host.asks == McpHost.Asks.BY_ITSELF
                && asWritten(Options.CONFIRM, settings).isEmpty();
    }

    private static String entry(
            McpHost host, String launcher, List<String> given, SortedMap<String, String> variables, Settings settings) {
        var arguments = new ArrayList<>(List.of("mcp"));
        arguments.addAll(given);
        if (asWritten(McpOptions.TOOLS, settings).isEmpty()) {
            arguments.addAll(List.of(McpOptions.TOOLS.flag(), Toolset.AGENT));
        }
        shorterTimeout(host, settings)
                .ifPresent(limit -> arguments.addAll(List.of(Options.MAX_TIMEOUT.flag(), limit.toSeconds() + "s")));
        if (leavesAskingTo(host, settings)) {
            arguments.addAll(List.of(Options.CONFIRM.flag(), "off"));
        }
        var patience = settings.get(Options.MAX_TIMEOUT).plus(QUEUE_AND_COMMIT);
        var granted = host.longestWait().filter(wait -> wait.compareTo(patience) < 0);
        return new McpEntry(launcher, arguments, variables, granted.orElse(patience)).in(host.form);
    }

    /** A model must not be offered more time than its host will wait, unless the user has chosen so. */
    private static Optional<Duration> shorterTimeout(McpHost host, Settings settings) {
        var usual = settings.find(Options.DEFAULT_TIMEOUT).orElse(Duration.ZERO);
        return host.longestWait()
                .map(wait -> wait.minus(TIME_TO_REPLY))
                .filter(limit -> asWritten(Options.MAX_TIMEOUT, settings).isEmpty()
                        && limit.compareTo(settings.get(Options.MAX_TIMEOUT)) < 0
                        && limit.compareTo(usual) >= 0);
    }

    private static List<String> advice(McpHost host, Settings settings) {
        String where = host.title + ": add this to " + host.file + ".";
        if (leavesAskingTo(host, settings)) {
            return List.of(
                    where,
                    "It has --confirm off, since " + host.title + " asks before it calls a tool.",
                    "If you let it call tools unasked, add --confirm ask to this command.");
        }
        return List.of(
                where,
                settings.get(Options.CONFIRM) == Options.Confirm.OFF
                        ? "You set --confirm off, so Belljar asks nobody."
                        : "Belljar will ask you before execute_python and execute_shell_command run.");
    }
}
