package dev.belljar.cli.run;

import dev.belljar.Belljar;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ProjectChoice;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.code.PythonReply;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "repl",
        description = {
            "A Python session in a sandbox, at your terminal. %%help lists its commands.",
            "Ctrl-C stops a call and rolls it back; Ctrl-D ends the session."
        })
public final class ReplCommand extends EngineCommand {
    private static final Pattern LEAVING = Pattern.compile("(exit|quit)(\\(\\))?|%close");

    @Option(
            names = {"-m", "--mode"},
            paramLabel = "MODE",
            description = "restricted or full. Default: full if a project is named, else --python-mode.")
    private @Nullable String mode;

    @Option(
            names = {"-t", "--timeout"},
            paramLabel = "SECONDS",
            description = "The wall-clock limit of each call.")
    private @Nullable String timeout;

    @Mixin
    private final ProjectChoice choice = new ProjectChoice();

    private final String sessionId = "repl-" + UUID.randomUUID();
    private boolean atLineStart = true;

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException {
        belljar.openStore();
        var _ = choice.open(belljar, settings, this);
        // A wrong flag or a missing back end shows before the first prompt.
        var first = call(belljar, settings, "%help", new Cancellation());
        boolean typed = Terminal.isInteractive();
        if (typed) {
            Diagnostics.say("Python in " + first.mode().wireName() + " mode, on the image "
                    + first.work().run().image() + ". %help lists the commands, and Ctrl-D ends the session.");
        }
        try (var input = typed
                ? new TerminalInput(settings.get(Options.DATA).resolve("repl-history"))
                : new PipedInput(System.in, settings.get(Options.MAX_CODE))) {
            for (var code = input.next();
                    code.isPresent() && !LEAVING.matcher(code.get().strip()).matches();
                    code = input.next()) {
                if (!code.get().isBlank()) {
                    answer(belljar, settings, code.get(), input, typed);
                }
                if (System.out.checkError()) {
                    return Diagnostics.BROKEN_PIPE;
                }
            }
        }
        return 0;
    }

    private void answer(Belljar belljar, Settings settings, String code, ReplInput input, boolean typed) {
        var cancellation = new Cancellation();
        input.onInterrupt(cancellation::cancel);
        try {
            show(call(belljar, settings, code, cancellation), code, settings);
        } catch (BelljarException e) {
            // A person can mend the cause and go on. What follows in a script would rely on what did not run.
            if (!typed) {
                throw e;
            }
            Diagnostics.say(e.getMessage());
        }
    }

    private PythonReply call(Belljar belljar, Settings settings, String code, Cancellation cancellation) {
        boolean hasProject = choice.isNamed() || settings.find(Options.PROJECT).isPresent();
        String chosen = Optional.ofNullable(mode).orElse(hasProject ? "full" : null);
        var arguments = Json.object()
                .put("code", code)
                .put("session_id", sessionId)
                .put("timeout", timeout)
                .put("mode", chosen)
                .put("project", choice.isNamed() ? choice.name() : null);
        var call = new ToolCall(
                choice.caller(settings),
                (channel, bytes) -> {
                    atLineStart = bytes[bytes.length - 1] == '\n';
                    Terminal.pass(channel, bytes, cancellation);
                },
                cancellation);
        return (PythonReply) belljar.tools().call(ToolNames.PYTHON, arguments, call.typed());
    }

    private void show(PythonReply reply, String code, Settings settings) {
        if (!atLineStart) {
            System.out.println();
            atLineStart = true;
        }
        if (reply.error() != null) {
            System.err.println(Terminal.text(reply.error().traceback().stripTrailing()));
        } else if (code.strip().startsWith("%")) {
            System.out.println(Terminal.text(reply.text()));
        } else if (reply.result() != null) {
            System.out.println(Terminal.text(reply.result()));
        }
        choice.report(reply.work(), settings);
        reply.work().run().warnings().forEach(Diagnostics::warn);
    }
}
