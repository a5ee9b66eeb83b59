package dev.belljar.cli.run;

import dev.belljar.cli.common.Columns;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.Terminal;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.ToolReply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.Optional;

/** Where a run's whole result goes: to a new file, to stdout, or nowhere. */
record ResultFile(Optional<Path> file, boolean wanted) {
    // Checked before the run, so that none is made whose receipt has nowhere to go.
    ResultFile {
        if (file.isPresent() && Files.exists(file.get(), LinkOption.NOFOLLOW_LINKS)) {
            throw refusal(file.get(), "it exists already");
        }
        if (file.isPresent()) {
            var folder = Objects.requireNonNull(file.get().toAbsolutePath().getParent());
            if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
                throw refusal(file.get(), "its folder is missing or not writable");
            }
        }
    }

    boolean isPrinted() {
        return wanted && file.isEmpty();
    }

    void keep(ToolReply reply) {
        if (isPrinted() && Columns.printJson(reply) != 0) {
            throw unsaved(reply, "stdout is closed or full");
        }
        file.ifPresent(path -> save(path, reply));
    }

    private static void save(Path path, ToolReply reply) {

        try {
            Files.writeString(path, reply.toJson().toPrettyString() + "\n", StandardOpenOption.CREATE_NEW);
        } catch (IOException e) {
            throw unsaved(reply, e.toString());
        }
    }

    private static BelljarException unsaved(ToolReply reply, String why) {
        return new BelljarException(
                ErrorCode.INTERNAL,
                "The code ran, but its result could not be written: " + why + ". `belljar runs show "
                        + reply.toJson().path("run_id").asText() + " --json` has it.");
    }

    private static BelljarException refusal(Path path, String why) {
        return Diagnostics.invalid(
                "--result cannot be " + Terminal.name(path.toString()) + ": " + why + ". Nothing was run.");
    }
}
