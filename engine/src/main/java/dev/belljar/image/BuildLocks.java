package dev.belljar.image;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Locks on files, which the kernel frees however a process ends. It also frees them when the process closes any
 * descriptor of the file, so this process's locks are all known here, by real path, and no locked file is opened again.
 */
final class BuildLocks {
    private static final Map<Path, FileChannel> SHARED = new HashMap<>();
    private static final Map<Path, FileChannel> EXCLUSIVE = new HashMap<>();

    private BuildLocks() {}

    /** Holds a shared lock until the process ends. False if someone has the file to themselves. */
    static synchronized boolean share(Path file) throws IOException {
        return SHARED.containsKey(file)
                || (!EXCLUSIVE.containsKey(file) && take(file, FileChannel.open(file, READ), true));
    }

    /** Empty if anyone holds a lock on the file. */
    static synchronized Optional<Closeable> tryExclusive(Path file) throws IOException {
        boolean taken = !SHARED.containsKey(file)
                && !EXCLUSIVE.containsKey(file)
                && take(file, FileChannel.open(file, CREATE, WRITE), false);
        return taken ? Optional.of(() -> release(file)) : Optional.empty();
    }

    private static boolean take(Path file, FileChannel channel, boolean shared) throws IOException {
        boolean taken = false;
        try {
            taken = channel.tryLock(0, Long.MAX_VALUE, shared) != null;
        } finally {
            if (taken) {
                (shared ? SHARED : EXCLUSIVE).put(file, channel);
            } else {
                channel.close();
            }
        }
        return taken;
    }

    private static synchronized void release(Path file) throws IOException {
        var channel = EXCLUSIVE.remove(file);
        if (channel != null) {
            channel.close();
        }
    }
}
