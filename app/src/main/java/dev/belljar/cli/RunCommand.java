package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.tool.Call;
import dev.belljar.tool.Catalogue;
import dev.belljar.tool.RunReply;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = {
            "Runs a program in a fresh sandbox, with this command's stdin, stdout and stderr.",
            "Exits with the program's code; 124 on a timeout; 125 when Belljar itself fails."
        })
final class RunCommand extends EngineCommand {
    private static final int TIMED_OUT = 124;
    private static final int BROKEN_PIPE = 128 + 13;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The program. Its name or #! line gives the language.")
    private @Nullable Path file;

    @Option(
            names = {"-l", "--language"},
            paramLabel = "NAME",
            description = "python, node or bash.")
    private @Nullable String language;

    @Option(
            names = {"-c", "--code"},
            paramLabel = "CODE",
            description = "The program itself, in place of a file.")
    private @Nullable String code;

    @Option(
            names = {"-t", "--timeout"},
            paramLabel = "SECONDS",
            description = "The wall-clock limit.")
    private @Nullable String timeout;

    @Override
    int run(Belljar belljar, Settings settings) {
        var script = script(settings);
        var arguments = Json.object()
                .put("language", script.language())
                .put("code", script.code())
                .put("timeout", timeout);
        var cancellation = new Cancellation();
        var call = new Call(
                Caller.LOCAL,
                (channel, bytes) -> pass(channel, bytes, cancellation),
                cancellation,
                Optional.of(System.in));
        var result = ((RunReply) belljar.tools().call(Catalogue.CODE_SANDBOX, arguments, call)).run();
        explain(result, settings);
        return result.timedOut() ? TIMED_OUT : result.endedBy() == EndedBy.CANCEL ? BROKEN_PIPE : result.exitCode();
    }

    private Script script(Settings settings) {
        if (file != null && code == null) {
            return Script.read(file, Optional.ofNullable(language), settings.get(Options.MAX_CODE));
        }
        if (file == null && code != null && language != null) {
            return new Script(language, code);
        }
        throw new BelljarException(
                ErrorCode.INVALID_ARGUMENT,
                "Give either a file, or a language and code: belljar run -l python -c 'print(1)'");
    }

    private static void pass(Channel channel, byte[] bytes, Cancellation cancellation) {
        var stream = channel == Channel.STDOUT ? System.out : System.err;
        stream.write(bytes, 0, bytes.length);
        // Nobody reads any more, as after `| head`.
        if (stream.checkError()) {
            cancellation.cancel();
        }
    }

    private static void explain(RunResult result, Settings settings) {
        if (result.timedOut()) {
            Main.say("The program was killed at its time limit. --timeout sets it.");
        }
        if (result.stdoutTruncated() || result.stderrTruncated()) {
            Main.say("Output past " + settings.get(Options.MAX_OUTPUT) + " was dropped. --max-output sets the limit.");
        }
        result.warnings().forEach(Main::say);
    }
}
