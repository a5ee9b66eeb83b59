package dev.belljar.workspace.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import dev.belljar.store.LentChannel;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Closing any descriptor of a file drops all of the process's POSIX locks on it. An application that embeds the engine
 * may have a database open in the folder, which would then be corrupted. So a file that the rest of the process has open
 * is not closed after reading: its descriptor is parked, and used again, until the others have gone.
 *
 * <p>Files go by their {@link BasicFileAttributes#fileKey}. An instance is one look at the process's descriptors.
 */
public final class OwnDescriptors {
    interface Opener {
        SeekableByteChannel open() throws IOException;
    }

    private static final Object LOCK = new Object();
    private static final Map<Object, Deque<SeekableByteChannel>> PARKED = new HashMap<>();

    /** How many descriptors of each file came from here, parked or not. */
    private static final Map<Object, Integer> OURS = new HashMap<>();

    /** A look takes as long as the process has descriptors, so repeated ones get a tenth of the time at most. */
    private static final int LOOKS_APART = 10;

    private long staleAtNanos;

    /** All descriptors of each file that has any that are not ours. */
    private @Nullable Map<Object, List<Path>> others;

    SeekableByteChannel open(Object file, Opener opener) throws IOException {
        SeekableByteChannel channel;
        synchronized (LOCK) {
            var _ = others();
            channel = PARKED.containsKey(file) ? PARKED.get(file).poll() : null;
        }
        if (channel == null) {
            channel = opener.open();
            synchronized (LOCK) {
                OURS.merge(file, 1, Integer::sum);
            }
        }
        var lent = channel.position(0);
        return new LentChannel(lent, () -> giveBack(file, lent));
    }

    /** Takes another look. */
    void refresh() {
        synchronized (LOCK) {
            others = null;
            var _ = others();
        }
    }

    /** Takes another look, unless the last was just now. */
    public void refreshIfStale() {
        synchronized (LOCK) {
            if (System.nanoTime() - staleAtNanos > 0) {
                refresh();
            }
        }
    }

    public boolean isOpen(Object file) {
        synchronized (LOCK) {
            return others().containsKey(file);
        }
    }

    boolean isOpenForWriting(Object file) {
        synchronized (LOCK) {
            return others().getOrDefault(file, List.of()).stream().anyMatch(OwnDescriptors::isForWriting);
        }
    }

    private Map<Object, List<Path>> others() {
        if (others == null) {
            long began = System.nanoTime();
            var found = scan();
            staleAtNanos = began + LOOKS_APART * (System.nanoTime() - began);
            found.entrySet().removeIf(each -> each.getValue().size() <= OURS.getOrDefault(each.getKey(), 0));
            for (var file : List.copyOf(PARKED.keySet())) {
                if (!found.containsKey(file)) {
                    PARKED.getOrDefault(file, new ArrayDeque<>()).forEach(channel -> release(file, channel));
                    PARKED.remove(file);
                }
            }
            others = found;
        }
        return others;
    }

    private static Map<Object, List<Path>> scan() {
        var found = new HashMap<Object, List<Path>>();
        try (var descriptors = Files.newDirectoryStream(Path.of("/dev/fd"))) {
            for (var descriptor : descriptors) {
                fileOf(descriptor)
                        .ifPresent(file -> found.computeIfAbsent(file, _ -> new ArrayList<>())
                                .add(descriptor));
            }
        } catch (IOException | DirectoryIteratorException noneListed) {
            return found;
        }
        return found;
    }

    private static Optional<Object> fileOf(Path descriptor) {
        try {
            return Optional.of(Files.readAttributes(descriptor, BasicFileAttributes.class))
                    .filter(BasicFileAttributes::isRegularFile)
                    .map(BasicFileAttributes::fileKey);
        } catch (IOException closedMeanwhile) {
            return Optional.empty();
        }
    }

    private static boolean isForWriting(Path descriptor) {
        try {
            return Files.getPosixFilePermissions(descriptor, NOFOLLOW_LINKS).contains(OWNER_WRITE);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    private static void release(Object file, SeekableByteChannel channel) {
        OURS.computeIfPresent(file, (_, count) -> count == 1 ? null : count - 1);
        try {
            channel.close();
        } catch (IOException nothingWasWritten) {
            return;
        }
    }

    private void giveBack(Object file, SeekableByteChannel channel) {
        synchronized (LOCK) {
            if (channel.isOpen() && others().containsKey(file)) {
                PARKED.computeIfAbsent(file, _ -> new ArrayDeque<>()).add(channel);
            } else {
                release(file, channel);
            }
        }
    }
}
