package dev.belljar.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileVersion;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.charset.Charset;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Two versions of a file. An empty side is no file, and a link reads as its target. */
public record FileDiff(Project project, ProjectPath path, Optional<FileVersion> before, Optional<FileVersion> after) {
    /** Both sides are held in memory. */
    public static final ByteSize MAX_SIZE = ByteSize.mebibytes(8);

    public static final int MAX_LINES = 500_000;

    /** How the sides compare. */
    public sealed interface Outcome {}

    /** Why there are no lines to show. */
    public enum NoLines implements Outcome {
        SAME,
        BINARY,
        TOO_LARGE
    }

    /** The hunks of a unified diff, in the file's own bytes. There are none for an empty file that came or went. */
    public static final class Hunks implements Outcome {
        private final byte[] bytes;

        private Hunks(byte[] bytes) {
            this.bytes = bytes;
        }

        public byte[] bytes() {
            return bytes;
        }
    }

    /**
     * Finds the versions by their numbers, where 0 is no file.
     *
     * @param from by default the one before {@code to}
     * @param to by default the current one
     */
    public static FileDiff of(Project project, ProjectPath path, Optional<Integer> from, Optional<Integer> to) {
        var history = new TreeMap<Integer, FileVersion>();
        Optional<String> cursor = Optional.empty();
        do {
            var page = project.versions(path, cursor);
            page.items().forEach(version -> history.put(version.version(), version));
            cursor = page.next();
        } while (cursor.isPresent());
        int newer = to.orElseGet(history::lastKey);
        var after = side(history, path, newer);
        return new FileDiff(project, path, side(history, path, from.orElse(Math.max(0, newer - 1))), after);
    }

    /** Compares the bytes as they are. */
    public Outcome compare() throws IOException {
        return compare(UnaryOperator.identity());
    }

    /** Compares the text. The hunks are then UTF-8, and there are none if only the encoding differs. */
    public Outcome compareAs(Charset encoding) throws IOException {
        return compare(content ->
                content.length > MAX_SIZE.bytes() ? content : Decoding.toUtf8(content, encoding, MAX_SIZE.bytes()));
    }

    private Outcome compare(UnaryOperator<byte[]> reading) throws IOException {
        if (before.map(FileVersion::sha256).equals(after.map(FileVersion::sha256))) {
            return NoLines.SAME;
        }
        byte[] older = reading.apply(head(before));
        byte[] newer = reading.apply(head(after));
        if (count(older, '\0') + count(newer, '\0') > 0) {
            return NoLines.BINARY;
        }
        if (Math.max(older.length, newer.length) > MAX_SIZE.bytes()
                || Math.max(count(older, '\n'), count(newer, '\n')) > MAX_LINES) {
            return NoLines.TOO_LARGE;
        }
        return new Hunks(UnifiedDiff.hunks(older, newer));
    }

    private static Optional<FileVersion> side(
            NavigableMap<Integer, FileVersion> history, ProjectPath path, int number) {
        if (number != 0 && !history.containsKey(number)) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    Text.quote(path.toString()) + " has no version " + number
                            + ", or it was pruned. `belljar files versions` lists those that it has.");
        }
        return Optional.ofNullable(history.get(number)).filter(version -> !version.deleted());
    }

    /** One byte more than is compared, so that a larger file shows. */
    private byte[] head(Optional<FileVersion> side) throws IOException {
        if (side.isEmpty()) {
            return new byte[0];
        }
        String target = side.get().linkTarget();
        if (target != null) {
            return target.getBytes(UTF_8);
        }
        try (var open = project.open(path, side.map(FileVersion::version))) {
            return Channels.newInputStream(open.content()).readNBytes((int) MAX_SIZE.bytes() + 1);
        }
    }

    private static long count(byte[] bytes, char wanted) {
        return IntStream.range(0, bytes.length)
                .filter(at -> bytes[at] == wanted)
                .count();
    }
}
