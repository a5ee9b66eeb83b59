package dev.belljar.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Doc;
import dev.belljar.egress.NetworkUse;
import dev.belljar.workspace.versions.ChangedFile;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the record has of a run, besides its summary. */
public record RunContent(
        @Doc("As the caller sent it; null where the operator keeps no code.") @Nullable
        String code,

        @Doc("Null where the operator keeps no output.") @Nullable
        String stdout,

        @Doc("Null where the operator keeps no output.") @Nullable
        String stderr,

        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Doc("Of an attested shell command: both streams, in order of arrival.")
        @Nullable
        String output,

        @Doc("Whether the run's own result lacked some of stdout.")
        boolean stdoutTruncated,

        @Doc("Whether the run's own result lacked some of stderr.")
        boolean stderrTruncated,

        @Doc("Whether the wall-clock limit ended the run.") boolean timedOut,

        @Doc("Of a call to a Python session: its traceback, result and variables.") @Nullable
        String closing,

        @Doc("The files that it changed: the first 10,000.") List<ChangedFile> files,

        @Doc("Those that were known when the run was recorded.")
        List<String> warnings,

        @Doc("Whether this record has less of the output or of the files than the run's result had.")
        boolean abridged,

        @JsonInclude(JsonInclude.Include.NON_NULL) @Doc("Absent if it had no packages and no egress.") @Nullable
        NetworkUse network) {
    private static final int MAX_FILES = 10_000;
    private static final int FILE_OVERHEAD = 150;

    RunContent within(ByteSize limit) {
        String out = cut(stdout, limit);
        String err = cut(stderr, limit);
        String end = cut(closing, limit);
        String both = cut(output, limit);
        boolean whole = Objects.equals(out, stdout)
                && Objects.equals(err, stderr)
                && Objects.equals(end, closing)
                && Objects.equals(both, output)
                && files.size() <= MAX_FILES;
        return new RunContent(
                code,
                out,
                err,
                both,
                stdoutTruncated,
                stderrTruncated,
                timedOut,
                end,
                files.stream().limit(MAX_FILES).toList(),
                warnings,
                abridged || !whole,
                network);
    }

    public RunContent withoutText() {
        return new RunContent(
                null,
                null,
                null,
                null,
                stdoutTruncated,
                stderrTruncated,
                timedOut,
                null,
                files,
                List.of(),
                true,
                network);
    }

    /** About how many characters it holds. */
    long weight() {
        return Stream.concat(Stream.of(code, stdout, stderr, output, closing), warnings.stream())
                        .filter(Objects::nonNull)
                        .mapToLong(String::length)
                        .sum()
                + files.stream()
                        .mapToLong(file -> FILE_OVERHEAD + file.path().length())
                        .sum();
    }

    private static @Nullable String cut(@Nullable String text, ByteSize limit) {
        int longestInUtf8 = 3;
        if (text == null || (long) text.length() * longestInUtf8 <= limit.bytes()) {
            return text;
        }
        var characters = CharBuffer.wrap(text);
        var _ = UTF_8.newEncoder().encode(characters, ByteBuffer.allocate((int) limit.bytes()), true);
        return text.substring(0, characters.position());
    }
}
