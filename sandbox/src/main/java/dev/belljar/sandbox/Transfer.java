package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Streams files into and out of a sandbox. Whatever the guest says of them is checked again here. */
final class Transfer {
    private static final int MAX_PATH_BYTES = 4096;

    private record Take(String folder, Collector.Caps caps) {}

    private final Multiplexer connection;
    private final Set<String> staged = new HashSet<>();
    private @Nullable FileBatch batch;
    private boolean isPlain = true;

    Transfer(Multiplexer connection) {
        this.connection = connection;
    }

    String stage(StagedFile file, InputStream content) throws IOException {
        requireInside(file.path(), Integer.MAX_VALUE);
        // If the file is withdrawn, the guest reports it at the end of the batch.
        know(file.path());
        return batch().add(file, content);
    }

    void stage(Stat entry) throws IOException {
        requireInside(entry.path(), Integer.MAX_VALUE);
        know(entry.path());
        batch().add(entry);
    }

    /** The guest makes the folders above it by itself. */
    private void know(String path) {
        for (String each = path; staged.add(each) && each.contains("/"); ) {
            each = each.substring(0, each.lastIndexOf('/'));
        }
    }

    boolean isPlain() {
        return isPlain;
    }

    void unstage(String path) throws IOException {
        requireInside(path, Integer.MAX_VALUE);
        staged.remove(path);
        batch().remove(path);
    }

    boolean hasBatch() {
        return batch != null;
    }

    /** @param dropped receives the known paths that were displaced or did not arrive, and are forgotten */
    Messages.Done endBatch(List<String> dropped) throws IOException {
        var ending = batch();
        batch = null;
        ending.end();
        return forgetRemoved(ending.stream, dropped);
    }

    List<String> reset() throws IOException {
        var missing = new ArrayList<String>();
        var _ = forgetRemoved(connection.open(Frame.empty(Frame.Kind.RESET)), missing);
        return missing;
    }

    private FileBatch batch() throws IOException {
        if (batch == null) {
            batch = new FileBatch(connection);
        }
        return batch;
    }

    private Messages.Done forgetRemoved(Multiplexer.Stream stream, List<String> removed) throws IOException {
        var frame = stream.receive();
        for (; frame.kind() == Frame.Kind.REMOVED; frame = stream.receive()) {
            String path = frame.as(Messages.Removed.class).path();
            require(staged.remove(path), "the removal of a file that it did not have");
            removed.add(path);
        }
        return frame.expect(Frame.Kind.DONE).as(Messages.Done.class);
    }

    /** Returns whether the whole directory was looked at. */
    boolean collect(Collector.Caps caps, Collector collector) throws IOException {
        try (var stream = connection.open(Frame.json(Frame.Kind.COLLECT, caps))) {
            return receive(stream, caps, staged, collector);
        }
    }

    boolean take(String folder, Collector.Caps caps, Collector collector) throws IOException {
        try (var stream = connection.open(Frame.json(Frame.Kind.TAKE, new Take(folder, caps)))) {
            return receive(stream, caps, new HashSet<>(), collector);
        }
    }

    /** @param known the paths that the guest was given or has handed over, which this keeps up to date */
    private boolean receive(Multiplexer.Stream stream, Collector.Caps caps, Set<String> known, Collector collector)
            throws IOException {
        var reported = new HashSet<String>();
        long bytesLeft = caps.totalBytes();
        long reportsLeft = caps.reports();
        long entriesLeft = (long) caps.entries() + caps.reports();
        long mostFrames = entriesLeft + known.size();
        for (long frames = 0; frames <= mostFrames; frames++) {
            var frame = stream.receive();
            switch (frame.kind()) {
                case CHANGED -> {
                    var file = frame.as(Stat.class);
                    requireInside(file.path(), caps.depth());
                    require(file.kind() == Stat.Kind.FILE && reported.add(file.path()), "a file twice");
                    require(
                            file.size() >= 0 && file.size() <= Math.min(caps.fileBytes(), bytesLeft),
                            "too large a file");
                    bytesLeft -= file.size();
                    reportsLeft -= Collector.Caps.weight(file.path());
                    require(reportsLeft >= 0, "too many files");
                    known.add(file.path());
                    var content = new DataFrames(stream, file.size());
                    collector.changed(file, content);
                    content.skipTheRest();
                }
                case ENTRY -> {
                    var entry = frame.as(Stat.class);
                    requireInside(entry.path(), caps.depth());
                    require(reported.add(entry.path()), "a file twice");
                    require(
                            entry.kind() != Stat.Kind.FILE || known.contains(entry.path()),
                            "the mode of a file that it did not have");
                    require(
                            entry.kind() == Stat.Kind.LINK
                                    ? isText(entry.target())
                                    : entry.target().isEmpty(),
                            "a malformed link");
                    entriesLeft -= Collector.Caps.weight(entry.path() + entry.target());
                    require(entriesLeft >= 0, "too many folders and links");
                    known.add(entry.path());
                    collector.described(entry);
                }
                case REMOVED -> {
                    String path = frame.as(Messages.Removed.class).path();
                    require(
                            known.remove(path) && !reported.contains(path),
                            "the removal of a file that it did not have");
                    collector.removed(path);
                }
                case SKIPPED -> {
                    var skipped = frame.as(Messages.Skipped.class);
                    require(skipped.path().length() <= MAX_PATH_BYTES, "too long a path");
                    reportsLeft -= Collector.Caps.weight(skipped.path());
                    require(reportsLeft >= 0, "too many files");
                    collector.skipped(skipped.path(), skipped.reason());
                }
                default -> {
                    var end = frame.expect(Frame.Kind.COLLECTED).as(Messages.Collected.class);
                    isPlain &= end.plain();
                    return end.complete();
                }
            }
        }
        throw new IOException("it reported too many files");
    }

    static boolean isInside(String path, int depth) {
        var names = List.of(path.split("/", -1));
        return names.size() <= depth
                && isText(path)
                && !names.contains("")
                && !names.contains(".")
                && !names.contains("..");
    }

    private static boolean isText(String path) {
        return !path.isEmpty()
                && path.getBytes(UTF_8).length <= MAX_PATH_BYTES
                && UTF_8.newEncoder().canEncode(path)
                && !path.contains("\0");
    }

    private static void requireInside(String path, int depth) throws IOException {
        require(isInside(path, depth), "a path outside the working directory");
    }

    private static void require(boolean holds, String refused) throws IOException {
        if (!holds) {
            throw new IOException("the transfer was ended by " + refused);
        }
    }
}
