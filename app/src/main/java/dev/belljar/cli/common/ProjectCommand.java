package dev.belljar.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.Belljar;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.WriteResult;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.Page;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;

/** A command on one project's files. It needs no sandbox. */
public abstract class ProjectCommand extends EngineCommand {
    private static final String BROKEN_PIPE_MESSAGE = "Broken pipe";

    @Mixin
    final ProjectChoice choice = new ProjectChoice();

    /** Not {@code System.out}, which would hide a full disk. */
    private final OutputStream stdout = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));

    private boolean folderIsBehind;

    public abstract void run(Project project) throws IOException;

    @Override
    public int run(Belljar belljar, Settings settings) {
        try {
            try {
                run(choice.open(belljar, settings, this));
            } finally {
                stdout.flush();
            }
            return folderIsBehind ? 1 : 0;
        } catch (IOException e) {
            // Nobody reads any more, as after `| head`.
            if (BROKEN_PIPE_MESSAGE.equals(e.getMessage())) {
                return Diagnostics.BROKEN_PIPE;
            }
            throw new BelljarException(ErrorCode.INTERNAL, "Reading or writing failed: " + e.getMessage() + ".", e);
        }
    }

    public final OutputStream stdout() {
        return stdout;
    }

    public final void print(String line) throws IOException {
        stdout.write((line + "\n").getBytes(UTF_8));
    }

    public final void report(List<ChangedFile> files, List<String> warnings) throws IOException {
        for (var file : files) {
            print(describe(file));
        }
        stdout.flush();
        warnings.forEach(Diagnostics::warn);
        folderIsBehind |= !warnings.isEmpty();
    }

    public final void report(WriteResult written) throws IOException {
        report(List.of(written.file()), written.warnings());
    }

    public static String describe(ChangedFile file) {
        String size = file.change() == ChangedFile.Change.DELETED ? "" : ", " + file.size() + " bytes";
        return "%-8s %s (version %d%s)"
                .formatted(file.change().wireName(), Terminal.name(file.path()), file.version(), size);
    }

    /** The items of every page, each page fetched when it is needed. */
    public static <T> Iterable<T> all(Function<Optional<String>, Page<T>> fetch) {
        return () -> Stream.iterate(
                        Optional.of(fetch.apply(Optional.empty())),
                        Optional::isPresent,
                        page -> page.flatMap(Page::next).map(cursor -> fetch.apply(Optional.of(cursor))))
                .flatMap(page -> page.orElseThrow().items().stream())
                .iterator();
    }
}
