package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Streams files into and out of a sandbox. Whatever the guest says of them is checked again here. */
final class Transfer {
    private static final int CHUNK = 1 << 18;
    private static final int MAX_PATH_BYTES = 4096;

    private final Wire wire;
    private final Set<String> staged = new HashSet<>();

    Transfer(Wire wire) {
        this.wire = wire;
    }

    void stage(StagedFile file, InputStream content) throws IOException {
        requireInside(file.path(), Integer.MAX_VALUE);
        wire.send(List.of(Frame.json(Frame.Kind.STAGE, file)));
        for (long missing = file.size(); missing > 0; ) {
            byte[] chunk = content.readNBytes((int) Math.min(missing, CHUNK));
            if (chunk.length == 0) {
                throw new EOFException(file.path() + " is shorter than its size");
            }
            wire.send(List.of(new Frame(Frame.Kind.DATA, chunk)));
            missing -= chunk.length;
        }
        staged.add(file.path());
    }

    /** Returns whether the whole directory was looked at. If it was not, nothing is reported as removed. */
    boolean collect(Collector.Caps caps, Collector collector) throws IOException {
        wire.send(List.of(Frame.json(Frame.Kind.COLLECT, caps)));
        var reported = new HashSet<String>();
        long bytesLeft = caps.totalBytes();
        long mostFrames = (long) caps.entries() + staged.size();
        for (long frames = 0; frames <= mostFrames; frames++) {
            var frame = wire.receive();
            switch (frame.kind()) {
                case CHANGED -> {
                    var file = frame.as(Messages.Changed.class);
                    requireInside(file.path(), caps.depth());
                    require(reported.add(file.path()), "a file twice");
                    require(
                            file.size() >= 0 && file.size() <= Math.min(caps.fileBytes(), bytesLeft),
                            "too large a file");
                    bytesLeft -= file.size();
                    staged.add(file.path());
                    var content = new Content(file.size());
                    collector.changed(file.path(), file.executable(), content);
                    content.skipNBytes(content.missing);
                }
                case REMOVED -> {
                    String path = frame.as(Messages.Removed.class).path();
                    require(staged.remove(path) && reported.add(path), "the removal of a file that it did not have");
                    collector.removed(path);
                }
                case SKIPPED -> {
                    var skipped = frame.as(Messages.Skipped.class);
                    require(skipped.path().length() <= MAX_PATH_BYTES, "too long a path");
                    collector.skipped(skipped.path(), skipped.reason());
                }
                default -> {
                    return frame.expect(Frame.Kind.COLLECTED)
                            .as(Messages.Collected.class)
                            .complete();
                }
            }
        }
        throw new IOException("it reported too many files");
    }

    private static void requireInside(String path, int depth) throws IOException {
        var names = List.of(path.split("/", -1));
        require(
                names.size() <= depth
                        && path.getBytes(UTF_8).length <= MAX_PATH_BYTES
                        && UTF_8.newEncoder().canEncode(path)
                        && names.stream()
                                .noneMatch(name -> List.of("", ".", "..").contains(name) || name.contains("\0")),
                "a path outside the working directory");
    }

    private static void require(boolean holds, String refused) throws IOException {
        if (!holds) {
            throw new IOException("the transfer was ended by " + refused);
        }
    }

    /** One file's CONTENT frames. */
    private final class Content extends InputStream {
        private long missing;
        private byte[] chunk = new byte[0];
        private int position;

        Content(long size) {
            this.missing = size;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (missing == 0) {
                return length == 0 ? 0 : -1;
            }
            if (position == chunk.length) {
                chunk = wire.receive().expect(Frame.Kind.CONTENT).payload();
                position = 0;
                require(chunk.length > 0 && chunk.length <= missing, "a file that is not of its size");
            }
            int count = Math.min(length, chunk.length - position);
            System.arraycopy(chunk, position, into, offset, count);
            position += count;
            missing -= count;
            return count;
        }
    }
}
