package dev.belljar.store.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import dev.belljar.core.BelljarException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Files in the data directory: private, and made durable. */
public final class Disk {
    public static final FileAttribute<?> PRIVATE_FILE = mode("rw-------");
    public static final FileAttribute<?> PRIVATE_FOLDER = mode("rwx------");

    /** A file system answers flushes that wait together with one write to its journal. */
    private static final int FLUSHES_AT_ONCE = 16;

    private Disk() {}

    /** Returns once the files or folders are on disk. */
    public static void flush(Collection<Path> paths) throws IOException {
        if (paths.size() <= 2) {
            for (var path : paths) {
                flush(path);
            }
            return;
        }
        var shares = paths.stream().toList();
        try (var threads = Executors.newFixedThreadPool(FLUSHES_AT_ONCE)) {
            var started = new ArrayList<Future<?>>();
            for (int thread = 0; thread < Math.min(FLUSHES_AT_ONCE, shares.size()); thread++) {
                int first = thread;
                started.add(threads.submit(() -> {
                    for (int index = first; index < shares.size(); index += FLUSHES_AT_ONCE) {
                        flush(shares.get(index));
                    }
                    return first;
                }));
            }
            for (var each : started) {
                each.get();
            }
        } catch (ExecutionException e) {
            throw new IOException(
                    e.getCause() == null ? e.getMessage() : e.getCause().getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the call was interrupted", e);
        }
    }

    public static void flush(Path path) throws IOException {
        try (var channel = FileChannel.open(path, READ)) {
            channel.force(true);
        }
    }

    /** Removes a folder that holds only files. */
    static void remove(Path folder) throws IOException {
        try (var files = Files.newDirectoryStream(folder)) {
            for (var file : files) {
                Files.deleteIfExists(file);
            }
            Files.deleteIfExists(folder);
        } catch (NoSuchFileException e) {
            return;
        } catch (DirectoryIteratorException e) {
            throw new IOException(e);
        }
    }

    /** Removes a folder of Belljar's own making, if it is there. No link is followed. */
    public static void removeTree(Path folder) throws IOException {
        if (Files.isDirectory(folder, NOFOLLOW_LINKS)) {
            try (var entries = Files.newDirectoryStream(folder)) {
                for (var entry : entries) {
                    removeTree(entry);
                }
            } catch (DirectoryIteratorException e) {
                throw new IOException(e);
            }
        }
        Files.deleteIfExists(folder);
    }

    /** Refuses early what could only fill the disk. */
    public static void requireRoom(Path folder, long bytes) throws IOException {
        var disk = folder.toFile();
        // Some file systems do not know their size.
        if (disk.getTotalSpace() > 0 && disk.getUsableSpace() < bytes) {
            throw new IOException(
                    "it needs at least " + bytes + " bytes, and the disk has " + disk.getUsableSpace() + " free");
        }
    }

    /** Only those that Belljar could have made: a file manager may have left its own. */
    public static List<String> hexNames(Path folder) {
        var names = new ArrayList<String>();
        try (var entries = Files.newDirectoryStream(folder, "[0-9a-f][0-9a-f]*")) {
            entries.forEach(entry -> names.add(String.valueOf(entry.getFileName())));
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw failure(e);
        }
        return names;
    }

    /** Whether anything has this name, be it a broken link. */
    public static boolean isTaken(Path path) {
        return Files.exists(path, NOFOLLOW_LINKS);
    }

    public static BelljarException failure(IOException cause) {
        return new DiskFailure(cause);
    }

    private static FileAttribute<?> mode(String permissions) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
    }
}
