package dev.belljar.packages;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Files by key, within a size that counts those being written. The longest unused go first. Each appears whole or not
 * at all, so several processes can share the folder, and it can be removed at any time.
 */
final class CacheFolder {
    private static final String DRAFT = ".part";
    private static final Duration ABANDONED = Duration.ofHours(1);

    /** How soon it notices what other processes have added. */
    private static final Duration RECOUNT = Duration.ofMinutes(1);

    /** Its message is a clause that a sandbox may see. */
    static final class NoRoom extends IOException {
        private static final long serialVersionUID = 1;

        NoRoom(String why) {
            super(why);
        }
    }

    private record Entry(Path file, long size, Instant used) {}

    private final Path folder;
    private final ByteSize limit;
    private long size;
    private Instant counted = Instant.MIN;

    CacheFolder(Path folder, ByteSize limit) {
        this.folder = folder;
        this.limit = limit;
    }

    Optional<FileChannel> open(String key) throws IOException {
        try {
            Files.setLastModifiedTime(path(key), FileTime.from(Instant.now()));
            return Optional.of(FileChannel.open(path(key)));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    boolean has(String key) {
        return Files.exists(path(key));
    }

    void remove(String key) throws IOException {
        Files.deleteIfExists(path(key));
    }

    /** So that a file which can never fit does not drive all others out first. */
    void requireRoomFor(long bytes) throws NoRoom {
        if (bytes > limit.bytes()) {
            throw new NoRoom("it does not fit in the " + limit + " of `--package-cache`");
        }
    }

    Draft draft(String key) throws IOException {
        Files.createDirectories(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        return new Draft(Files.createTempFile(folder, "", DRAFT), path(key));
    }

    /** Closing it throws it away, unless it was kept. */
    final class Draft extends OutputStream {
        private final Path file;
        private final Path target;
        private final FileChannel channel;

        private Draft(Path file, Path target) throws IOException {
            this.file = file;
            this.target = target;
            this.channel = FileChannel.open(file, StandardOpenOption.WRITE);
        }

        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            reserve(length);
            try {
                for (var rest = ByteBuffer.wrap(bytes, offset, length); rest.hasRemaining(); ) {
                    channel.write(rest);
                }
            } catch (IOException e) {
                throw new NoRoom("the cache's disk does not take it: " + Text.reason(e));
            }
        }

        void keep() throws IOException {
            channel.force(false);
            Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
        }

        @Override
        public void close() throws IOException {
            channel.close();
            Files.deleteIfExists(file);
        }
    }

    /** The count errs on the high side, and is made anew before anything goes. */
    private synchronized void reserve(int bytes) throws IOException {
        if (size + bytes > limit.bytes() || counted.isBefore(Instant.now().minus(RECOUNT))) {
            var entries = entries();
            counted = Instant.now();
            size = entries.stream().mapToLong(Entry::size).sum();
            long goal = size + bytes > limit.bytes() ? limit.bytes() / 10 * 9 : limit.bytes();
            for (var entry : entries) {
                boolean goes = entry.file().toString().endsWith(DRAFT)
                        ? entry.used().isBefore(counted.minus(ABANDONED))
                        : size + bytes > goal;
                if (goes) {
                    Files.deleteIfExists(entry.file());
                    size -= entry.size();
                }
            }
            requireRoomFor(size + bytes);
        }
        size += bytes;
    }

    /** The longest unused first. */
    private List<Entry> entries() throws IOException {
        var entries = new ArrayList<Entry>();
        try (var files = Files.newDirectoryStream(folder)) {
            for (var file : files) {
                try {
                    var seen = Files.readAttributes(file, BasicFileAttributes.class);
                    entries.add(
                            new Entry(file, seen.size(), seen.lastModifiedTime().toInstant()));
                } catch (NoSuchFileException e) {
                    // Another thread or process has kept or removed it.
                }
            }
        }
        entries.sort(Comparator.comparing(Entry::used));
        return entries;
    }

    private Path path(String key) {
        return folder.resolve(Sha256.of(key));
    }
}
