package dev.belljar.cli.run;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.belljar.Belljar;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ProjectChoice;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.code.GenerateTestsReply;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "generate-tests",
        description = {
            "Prints pytest tests for a Python file. Each has passed in a sandbox, and pins what the code does today.",
            "The sandbox gets a copy of the file's checkout, or of the project that --project DIR or -p NAME names.",
            "Exits with 0; 1 if no test could be made; 125 for a refusal."
        })
public final class GenerateTestsCommand extends EngineCommand {
    @Parameters(paramLabel = "FILE", description = "The Python file.")
    private Path file = Path.of("");

    @Option(
            names = {"-f", "--function"},
            paramLabel = "NAME",
            description = "One function, or Class.method. Default: all.")
    private @Nullable String function;

    @Option(
            names = {"-n", "--num-tests"},
            paramLabel = "N",
            description = "Tests for each function. Default: 3.")
    private @Nullable String numTests;

    @Option(
            names = {"-t", "--timeout"},
            paramLabel = "SECONDS",
            description = "The wall-clock limit. Default: --testgen-timeout.")
    private @Nullable String timeout;

    @Option(
            names = {"-i", "--input"},
            paramLabel = "PATH",
            description = "A path, folder or glob of the project that the file needs; may be repeated. Default: all.")
    private @Nullable List<String> inputs;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write the tests to this new file, and not to stdout.")
    private @Nullable Path output;

    @Option(names = "--force", description = "Let --output replace a file.")
    private boolean force;

    @Mixin
    private final ProjectChoice choice = new ProjectChoice();

    /** The file's own checkout becomes the project, unless the user chose one or the usual one has the file. */
    @Override
    public Settings adjust(Settings settings) {
        var usual = settings.find(Options.PROJECT);
        if (choice.isNamed()
                || isTyped(Options.PROJECT)
                || (usual.isPresent()
                        && (!Files.exists(file) || within(usual.get()).isPresent()))) {
            return settings;
        }
        var tree = SourceTree.around(file);
        if (inputs == null) {
            inputs = tree.inputs().map(List::of).orElse(null);
        }
        return settings.with(Options.PROJECT, tree.root().toString());
    }

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException {
        var folder = choice.open(belljar, settings, this).folder();
        String source = folder.flatMap(this::within).orElse(file).toString();
        if (output != null) {
            requireWritable(output, folder.map(root -> root.resolve(source)).orElse(file));
        }
        var arguments = Json.object()
                .put("source_file", source)
                .put("function_name", function)
                .put("num_tests", numTests)
                .put("timeout", timeout)
                .put("project", choice.name());
        arguments.set("input_files", Json.MAPPER.valueToTree(inputs));
        var reply = (GenerateTestsReply)
                belljar.tools().call(ToolNames.GENERATE_TESTS, arguments, ToolCall.by(choice.caller(settings)));
        boolean any = reply.made().tests() > 0;
        if (any) {
            deliver(reply.made().testCode());
        }
        reply.made().warnings().forEach(Diagnostics::warn);
        String root = folder.map(path -> Terminal.name(path.toString())).orElse("the project's root");
        Diagnostics.say(
                any
                        ? reply.summary() + (output == null ? "" : ", in " + Terminal.name(output.toString()))
                                + ". Run `python3 -m pytest` on them from " + root + "."
                        : "No test could be made.");
        return any ? 0 : 1;
    }

    /** The file's path from that folder, if it lies there. */
    private Optional<Path> within(Path folder) {
        if (!Files.exists(file) || !Files.exists(folder)) {
            return Optional.empty();
        }
        var root = SourceTree.real(folder);
        return Optional.of(SourceTree.real(file))
                .filter(real -> real.startsWith(root))
                .map(root::relativize);
    }

    /** Before the search, so that its time is not spent in vain. */
    private void requireWritable(Path target, Path source) throws IOException {
        if (Files.exists(target) && Files.exists(source) && Files.isSameFile(target, source)) {
            throw Diagnostics.invalid("--output names the source file itself.");
        }
        if (Files.exists(target, NOFOLLOW_LINKS) && !Files.isRegularFile(target, NOFOLLOW_LINKS)) {
            throw Diagnostics.invalid("--output must name a plain file, and " + target + " is none.");
        }
        if (Files.exists(target) && !force) {
            throw exists(target);
        }
        if (!Files.isDirectory(target.toAbsolutePath().resolveSibling(""))) {
            throw Diagnostics.invalid("The folder of " + target + " does not exist.");
        }
    }

    private void deliver(String code) {
        if (output == null) {
            // Inside a Python string, the escape of a control character means the same.
            System.out.print(Terminal.text(code));
            if (System.out.checkError()) {
                throw new BelljarException(ErrorCode.INTERNAL, "The tests could not be written to stdout.");
            }
            return;
        }
        // A full disk must not cost the file that --force replaces.
        var fresh = force ? output.resolveSibling(".belljar-" + UUID.randomUUID() + ".tmp") : output;
        try {
            try {
                Files.writeString(fresh, code, CREATE_NEW);
                Files.move(fresh, output, ATOMIC_MOVE);
            } catch (FileAlreadyExistsException e) {
                throw exists(output);
            } catch (IOException e) {
                Files.deleteIfExists(fresh);
                throw e;
            }
        } catch (IOException e) {
            throw Diagnostics.invalid(output + " cannot be written: " + Text.reason(e) + ".");
        }
    }

    private static BelljarException exists(Path target) {
        return new BelljarException(ErrorCode.CONFLICT, target + " exists. Name another file, or add --force.");
    }
}
