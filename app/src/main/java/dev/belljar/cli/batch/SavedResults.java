package dev.belljar.cli.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Json;
import dev.belljar.grading.Verdict;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Optional;

/** A file of results that one command has locked, and that an interrupted one may have left. */
final class SavedResults implements AutoCloseable {
    /** The field by which a result says what it was graded under. */
    static final String CONDITIONS = "conditions_hash";

    /** Several times the longest result. */
    private static final int LONGEST_LINE = 32 << 20;

    /** Takes a line, with its line feed. */
    interface Keeper {
        void keep(byte[] line, Verdict verdict) throws IOException;
    }

    /**
     * What the file holds.
     *
     * @param done the positions in the index of the jobs that have a result
     * @param stale how many results are for no job of the index
     * @param outdated how many were made under other conditions
     * @param foreign the number of the first line that is no result
     * @param tidy whether every line is one to keep
     */
    record Survey(BitSet done, long stale, long outdated, Optional<Long> foreign, boolean tidy) {}

    private final Path path;
    private FileChannel channel;

    private SavedResults(Path path, FileChannel channel) {
        this.path = path;
        this.channel = channel;
    }

    /** Makes the file if it is missing. Empty if another command has it. */
    static Optional<SavedResults> lock(Path path) throws IOException {
        var channel = FileChannel.open(path, CREATE, READ, WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            return Optional.empty();
        }
        return Optional.of(new SavedResults(path.toRealPath(), channel));
    }

    boolean isEmpty() throws IOException {
        return channel.size() == 0;
    }

    /** Reads it all, and hands over the results that stand. Those of bad lines and failed sandboxes do not. */
    Survey survey(JobIndex index, String conditions, Keeper keeper) throws IOException {
        var done = new BitSet();
        long stale = 0;
        long outdated = 0;
        long number = 0;
        var in = new BufferedInputStream(Channels.newInputStream(channel.position(0)));
        for (byte[] line = readLine(in); line.length > 0; line = readLine(in)) {
            number++;
            var result = parse(line);
            boolean halfWritten = line[line.length - 1] != '\n' && beginsAsResult(line) && in.available() == 0;
            if (halfWritten || (result.has("line") && result.has("error"))) {
                continue;
            }
            var verdict = Verdict.named(result.path("verdict").asText());
            long jobLine = result.path("line").asLong();
            if (verdict.isEmpty() || !result.has("job_hash")) {
                return new Survey(done, stale, outdated, Optional.of(number), false);
            } else if (!index.has(jobLine, result.path("job_hash").asText())) {
                stale++;
            } else if (!result.path(CONDITIONS).asText().equals(conditions)) {
                outdated++;
            } else if (verdict.get() != Verdict.SANDBOX_ERROR && !done.get(index.position(jobLine))) {
                done.set(index.position(jobLine));
                keeper.keep(line, verdict.get());
            }
        }
        return new Survey(done, stale, outdated, Optional.empty(), done.cardinality() == number);
    }

    /** Leaves only the results that stand. A crash meanwhile leaves the file as it was. */
    void tidy(JobIndex index, String conditions) throws IOException {
        var draft = path.resolveSibling("." + path.getFileName() + ".part");
        Files.deleteIfExists(draft);
        var next = FileChannel.open(Files.createFile(draft), READ, WRITE);
        try {
            Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(path));
            var _ = next.lock();
            var _ = survey(index, conditions, (line, _) -> append(next, line));
            next.force(false);
            Files.move(draft, path, ATOMIC_MOVE);
        } catch (IOException e) {
            next.close();
            Files.deleteIfExists(draft);
            throw e;
        }
        channel.close();
        channel = next;
    }

    /** Makes a copy beside it, under a name that was free. */
    Path copy() throws IOException {
        var copy = Files.createTempFile(path.getParent(), path.getFileName() + ".", ".old");
        // From the open channel, since closing another would give up the lock.
        try (var out = FileChannel.open(copy, WRITE)) {
            var _ = out.transferFrom(channel.position(0), 0, channel.size());
            out.force(false);
        }
        return copy;
    }

    void clear() throws IOException {
        channel.truncate(0);
    }

    void append(byte[] line) throws IOException {
        append(channel, line);
    }

    void remove() throws IOException {
        Files.deleteIfExists(path);
    }

    @Override
    public void close() throws IOException {
        try (var closing = channel) {
            closing.force(false);
        }
    }

    private static void append(FileChannel file, byte[] line) throws IOException {
        for (var rest = ByteBuffer.wrap(line); rest.hasRemaining(); ) {
            var _ = file.write(rest, file.size());
        }
    }

    private static boolean beginsAsResult(byte[] line) {
        String start = "{\"id\":";
        return start.startsWith(new String(line, 0, Math.min(line.length, start.length()), UTF_8));
    }

    private static JsonNode parse(byte[] line) {
        try {
            return Json.parse(line, "A result");
        } catch (BelljarException e) {
            return Json.object();
        }
    }

    private static byte[] readLine(InputStream in) throws IOException {
        var line = new ByteArrayOutputStream();
        for (int next = 0; next != '\n' && line.size() < LONGEST_LINE && (next = in.read()) >= 0; ) {
            line.write(next);
        }
        return line.toByteArray();
    }
}
