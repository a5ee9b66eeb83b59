package dev.belljar.cli.batch;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.FindingsPrinter;
import dev.belljar.cli.common.Terminal;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.grading.JobResult;
import dev.belljar.grading.Verdict;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongPredicate;

/**
 * Where a batch's results go, and what is left of an earlier try. That is kept in the user's own file, which is never
 * cleared unasked, or for printed results in a journal.
 */
final class BatchResults implements AutoCloseable {
    /** Nobody reads the results any more, as after `| head`. */
    static final class Unread extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final Optional<OutputStream> stream;
    private final Optional<SavedResults> saved;
    private final Optional<JobIndex> index;

    private BatchResults(Optional<OutputStream> stream, Optional<SavedResults> saved, Optional<JobIndex> index) {
        this.stream = stream;
        this.saved = saved;
        this.index = index;
    }

    static BatchResults printed() {
        return new BatchResults(stdout(), Optional.empty(), Optional.empty());
    }

    static BatchResults printed(Path journal, JobIndex index, boolean restart) throws IOException {
        var saved = SavedResults.lock(journal);
        if (saved.isEmpty()) {
            Diagnostics.say("Another command is grading this file, so this one could not go on after an interruption.");
            return printed();
        }
        if (restart) {
            saved.get().clear();
        }
        return new BatchResults(stdout(), saved, Optional.of(index));
    }

    /** @param index empty if the jobs come through a pipe */
    static BatchResults written(Path file, Optional<JobIndex> index, boolean restart) throws IOException {
        String name = Terminal.name(file.toString());
        Optional<SavedResults> saved;
        try {
            if (Files.exists(file) && !Files.isRegularFile(file)) {
                return new BatchResults(Optional.of(Files.newOutputStream(file)), Optional.empty(), Optional.empty());
            }
            saved = SavedResults.lock(file);
        } catch (IOException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "Cannot write " + name + ": " + Text.reason(e) + ".", e);
        }
        var own = saved.orElseThrow(() -> conflict("Another command is writing " + name + "."));
        if (restart) {
            own.clear();
        } else if (!own.isEmpty() && index.isEmpty()) {
            throw inTheWay(name + " is not empty, and jobs from a pipe cannot be matched with its results");
        }
        return new BatchResults(Optional.empty(), saved, index);
    }

    boolean canResume() {
        return index.isPresent();
    }

    /** Tells of each earlier result that stands, and prints it if results are printed. Returns which lines have one. */
    LongPredicate resume(String conditions, Consumer<Verdict> earlier) throws IOException {
        if (index.isEmpty() || saved.isEmpty()) {
            return _ -> false;
        }
        var jobs = index.get();
        var survey = saved.get().survey(jobs, conditions, (line, verdict) -> {
            print(line);
            earlier.accept(verdict);
        });
        if (stream.isEmpty()) {
            requireOwn(survey);
        } else if (survey.stale() > 0) {
            Diagnostics.say("The file has changed since it was last graded, so "
                    + FindingsPrinter.count(survey.stale(), "earlier result") + " cannot be used.");
        }
        if (survey.outdated() > 0) {
            String copy = stream.isEmpty()
                    ? " The file as it was is now "
                            + Terminal.name(saved.get().copy().toString()) + "."
                    : "";
            Diagnostics.say("The limits, the image or Belljar's version have changed, so "
                    + FindingsPrinter.count(survey.outdated(), "earlier result") + " cannot be used." + copy);
        }
        if (!survey.tidy()) {
            saved.get().tidy(jobs, conditions);
        }
        return line -> jobs.position(line) >= 0 && survey.done().get(jobs.position(line));
    }

    /** It is saved first, and in one write, so that whatever was seen survives a kill. */
    void add(JobResult result, String conditions) throws IOException {
        var line = new ByteArrayOutputStream();
        Json.write(line, Json.MAPPER.<ObjectNode>valueToTree(result).put(SavedResults.CONDITIONS, conditions));
        line.write('\n');
        if (saved.isPresent()) {
            saved.get().append(line.toByteArray());
        }
        print(line.toByteArray());
    }

    /** After the last job. The journal stays only while another try could add to it. */
    void finish(boolean worthRetrying) throws IOException {
        if (stream.isPresent() && saved.isPresent() && !worthRetrying) {
            saved.get().remove();
        }
    }

    @Override
    public void close() throws IOException {
        if (saved.isPresent()) {
            saved.get().close();
        }
    }

    private void print(byte[] line) throws IOException {
        try {
            if (stream.isPresent()) {
                stream.get().write(line);
            }
        } catch (IOException e) {
            throw String.valueOf(e.getMessage()).contains("Broken pipe") ? new Unread() : e;
        }
    }

    private static void requireOwn(SavedResults.Survey survey) {
        if (survey.foreign().isPresent()) {
            throw inTheWay("Line " + survey.foreign().get() + " of the --output file is no result of a batch");
        }
        if (survey.stale() > 0) {
            throw inTheWay("The file of jobs has changed: the --output file has "
                    + FindingsPrinter.count(survey.stale(), "result") + " for lines that now differ");
        }
    }

    private static Optional<OutputStream> stdout() {
        // Not System.out, which hides why a write failed.
        return Optional.of(new FileOutputStream(FileDescriptor.out));
    }

    private static BelljarException inTheWay(String problem) {
        return conflict(problem + ". Nothing was changed. Name another file, or pass --restart to replace this one.");
    }

    private static BelljarException conflict(String message) {
        return new BelljarException(ErrorCode.CONFLICT, message);
    }
}
