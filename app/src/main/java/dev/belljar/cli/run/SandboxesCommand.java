package dev.belljar.cli.run;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.cli.common.Columns;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.cli.common.ServerUrl;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.e2b.RemoteShell;
import dev.belljar.lasting.SandboxInfo;
import dev.belljar.sandbox.OutputListener;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jline.terminal.Attributes;
import org.jline.terminal.Terminal.Signal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "sandboxes",
        description = "Lists, enters and kills the persistent sandboxes of all accounts.",
        subcommands = {SandboxesCommand.Ls.class, SandboxesCommand.Enter.class, SandboxesCommand.Kill.class})
public final class SandboxesCommand {
    @Command(name = "ls", description = "Lists the running and the paused sandboxes, oldest first.")
    static final class Ls extends ExistingDataCommand {
        @Option(names = "--account", paramLabel = "NAME", description = "Only this account's.")
        private @Nullable String account;

        @Option(names = "--json", description = "Prints JSON.")
        private boolean json;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var listed = belljar.lasting().registry().all().stream()
                    .filter(info -> account == null || info.caller().account().equals(account))
                    .map(Ls::describe)
                    .toList();
            var columns = List.of("id", "account", "user", "state", "template", "started_at", "ends_at");
            return json
                    ? Columns.printJson(Map.of("sandboxes", listed))
                    : Columns.print(
                            List.of("ID", "ACCOUNT", "USER", "STATE", "TEMPLATE", "STARTED", "ENDS"),
                            listed.stream()
                                    .map(each -> columns.stream()
                                            .map(name -> each.path(name).asText("-"))
                                            .toList())
                                    .toList());
        }

        private static JsonNode describe(SandboxInfo info) {
            var end = info.paused() ? info.expiresAt() : Optional.of(info.endsAt());
            return Json.object()
                    .put("id", info.id())
                    .put("account", info.caller().account())
                    .put("user", info.caller().user().orElse(null))
                    .put("state", info.paused() ? "paused" : "running")
                    .put("template", info.spec().template())
                    .put(
                            "started_at",
                            info.startedAt().truncatedTo(ChronoUnit.SECONDS).toString())
                    .put(
                            "ends_at",
                            end.map(time -> time.truncatedTo(ChronoUnit.SECONDS).toString())
                                    .orElse(null))
                    .putPOJO("metadata", info.spec().metadata());
        }
    }

    @Command(
            name = "shell",
            description = "Opens a shell in a running sandbox, through its server. It exits as the shell does.")
    static final class Enter extends ExistingDataCommand {
        @Parameters(paramLabel = "ID", description = "As in `sandboxes ls`.")
        private String id = "";

        @Option(names = "--url", paramLabel = "URL", description = "The server's. Default: that of --host and --port.")
        private @Nullable String url;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var sandbox = find(belljar, id);
            if (sandbox.paused() && !sandbox.spec().lifecycle().autoResume()) {
                throw new BelljarException(ErrorCode.CONFLICT, "The sandbox is paused. An SDK's connect resumes it.");
            }
            String server = url == null ? ServerUrl.of(settings) : url.replaceFirst("/+$", "");
            OutputListener output = (channel, bytes) -> Terminal.pass(channel, bytes, new Cancellation());
            try (var shell = new RemoteShell(server, sandbox)) {
                return Terminal.isInteractive()
                        ? onTerminal(shell, output)
                        : shell.run(Optional.empty(), System.in, output);
            } catch (IOException | IllegalArgumentException e) {
                throw new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "The shell at " + server + " failed: "
                                + Objects.requireNonNullElse(e.getMessage(), "nothing listens there")
                                + ". --url names the server.",
                        e);
            }
        }

        private static int onTerminal(RemoteShell shell, OutputListener output) throws IOException {
            try (var terminal = TerminalBuilder.builder().system(true).build()) {
                Supplier<dev.belljar.sandbox.Command.Terminal> size = () -> new dev.belljar.sandbox.Command.Terminal(
                        Math.max(1, terminal.getRows()), Math.max(1, terminal.getColumns()));
                var usual = terminal.enterRawMode();
                try {
                    // Ctrl-C is for the shell, and its own terminal has done the line ends.
                    var raw = terminal.getAttributes();
                    raw.setLocalFlag(Attributes.LocalFlag.ISIG, false);
                    raw.setOutputFlag(Attributes.OutputFlag.OPOST, false);
                    raw.setControlChar(Attributes.ControlChar.VMIN, 1);
                    raw.setControlChar(Attributes.ControlChar.VTIME, 0);
                    terminal.setAttributes(raw);
                    terminal.handle(Signal.WINCH, _ -> shell.resize(size.get()));
                    return shell.run(Optional.of(size.get()), System.in, output);
                } finally {
                    terminal.setAttributes(usual);
                }
            }
        }
    }

    @Command(
            name = "kill",
            description = "Removes sandboxes with their files. A server ends their processes within two seconds.")
    static final class Kill extends ExistingDataCommand {
        @Parameters(paramLabel = "ID", arity = "1..*", description = "As in `sandboxes ls`.")
        private List<String> ids = List.of();

        @Override
        public int run(Belljar belljar, Settings settings) {
            for (var sandbox : ids.stream().map(id -> find(belljar, id)).toList()) {
                belljar.lasting().registry().remove(sandbox);
                System.out.println("Killed " + sandbox.id() + ".");
            }
            return 0;
        }
    }

    private static SandboxInfo find(Belljar belljar, String id) {
        return belljar.lasting()
                .registry()
                .find(id)
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "There is no sandbox " + Text.quote(id) + ". `belljar sandboxes ls` lists them."));
    }
}
