package dev.belljar.cli.run;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.Belljar;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ProjectChoice;
import dev.belljar.cli.common.Script;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.code.ExecuteReply;
import dev.belljar.tool.code.RunReply;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = {
            "Runs a program in a fresh sandbox, with this command's stdin, stdout and stderr.",
            "With --project DIR or -p NAME it runs on that project's files, and lists what changed.",
            "Exits with the program's code; 124 on a timeout; 125 when Belljar itself fails."
        })
public final class RunCommand extends EngineCommand {
    private static final int TIMED_OUT = 124;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The program. Its name or #! line gives the language.")
    private @Nullable Path file;

    @Option(
            names = {"-l", "--language"},
            paramLabel = "python|node|bash",
            description = "The program's language.")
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

    @Option(
            names = {"-i", "--input"},
            paramLabel = "PATH",
            description = "A path, folder or glob of the project to run on; may be repeated. Default: all of it.")
    private @Nullable List<String> inputs;

    @Option(names = "--no-input", description = "Start with none of the project's files.")
    private boolean noInput;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "PATH",
            description = "Warn if this file does not exist afterwards; may be repeated.")
    private @Nullable List<String> outputs;

    @Option(
            names = "--attest",
            description =
                    "Add a signed receipt. Unless --result names a file, the whole result is printed as JSON, in place of the output.")
    private boolean attest;

    @Option(
            names = "--nonce",
            paramLabel = "TEXT",
            description = "With --attest: a verifier's own text, which the receipt repeats.")
    private @Nullable String nonce;

    @Option(
            names = "--result",
            paramLabel = "FILE",
            description =
                    "Also save the whole result there as JSON, as `belljar verify` takes it. The file must be new.")
    private @Nullable Path resultFile;

    @Mixin
    private final ProjectChoice choice = new ProjectChoice();

    @Override
    public int run(Belljar belljar, Settings settings) {
        var script = script(settings);
        if (nonce != null && !attest) {
            throw Diagnostics.invalid("--nonce needs --attest.");
        }
        var arguments = Json.object()
                .put("language", script.language())
                .put("code", script.code())
                .put("timeout", timeout)
                .put("nonce", nonce);
        var result = new ResultFile(Optional.ofNullable(resultFile), attest);
        var cancellation = new Cancellation();
        var listener = result.isPrinted() ? OutputListener.NONE : new WholeOutput(cancellation);
        var call =
                new ToolCall(choice.caller(settings), listener, cancellation, Optional.of(System.in)).attested(attest);
        if (!choice.isNamed() && settings.find(Options.PROJECT).isEmpty()) {
            if (inputs != null || outputs != null || noInput) {
                throw Diagnostics.invalid("--input, --no-input and --output need a project: --project DIR or -p NAME.");
            }
            var reply = (RunReply) belljar.tools().call(ToolNames.CODE_SANDBOX, arguments, call);
            result.keep(reply);
            return finish(reply.run(), settings);
        }
        var _ = choice.open(belljar, settings, this);
        var reply = (ExecuteReply) belljar.tools().call(ToolNames.CODE_EXECUTE, withProject(arguments), call);
        choice.report(reply, settings);
        if (reply.files().isEmpty()) {
            Diagnostics.say("No file changed.");
        }
        result.keep(reply);
        return finish(reply.run(), settings);
    }

    private ObjectNode withProject(ObjectNode arguments) {
        if (noInput && inputs != null) {
            throw Diagnostics.invalid("Give either --input or --no-input.");
        }
        arguments.set("input_files", Json.MAPPER.valueToTree(noInput ? List.of() : inputs));
        arguments.set("output_files", Json.MAPPER.valueToTree(outputs));
        return arguments.put("project", choice.name());
    }

    private record WholeOutput(Cancellation cancellation) implements OutputListener {
        @Override
        public void output(Channel channel, byte[] bytes) {
            Terminal.pass(channel, bytes, cancellation);
        }

        @Override
        public boolean takesAll() {
            return true;
        }
    }

    private int finish(RunResult result, Settings settings) {
        explain(result, settings);
        return result.timedOut()
                ? TIMED_OUT
                : result.endedBy() == EndedBy.CANCEL ? Diagnostics.BROKEN_PIPE : result.exitCode();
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

    private void explain(RunResult result, Settings settings) {
        if (result.timedOut()) {
            Diagnostics.say("The program was killed at its time limit. --timeout sets it.");
        }
        if ((attest || resultFile != null) && (result.stdoutTruncated() || result.stderrTruncated())) {
            Diagnostics.say("Output past " + settings.get(Options.MAX_OUTPUT)
                    + " is not in the result. --max-output sets the limit.");
        }
        result.warnings().forEach(Diagnostics::warn);
    }
}
