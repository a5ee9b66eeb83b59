package dev.belljar.store.sql;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.sqlite.SQLiteJDBCLoader;
import org.sqlite.util.LibraryLoaderUtil;

/**
 * Loads SQLite's native library from a file that is removed at once. Left to itself the driver removes its copy only at
 * a clean exit, and never collects the copies of killed processes.
 */
public final class SqliteLibrary {
    private static final String PREFIX = "belljar-sqlite-";
    private static final Pattern COPY = Pattern.compile(PREFIX + "(\\d{1,18})-\\d+\\.lib");
    private static final String PATH_PROPERTY = "org.sqlite.lib.path";
    private static final String NAME_PROPERTY = "org.sqlite.lib.name";

    private static boolean loaded;

    private SqliteLibrary() {}

    /** Falls back to the data directory where the temporary one is read-only or mounted noexec. */
    public static synchronized void load(Path dataDirectory) throws IOException {
        if (loaded || System.getProperty(PATH_PROPERTY) != null) {
            return;
        }
        var places = List.of(Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath(), dataDirectory);
        places.forEach(SqliteLibrary::sweep);
        var failures = new ArrayList<String>();
        for (var place : places) {
            try {
                loadThrough(place);
                loaded = true;
                return;
            } catch (Exception | UnsatisfiedLinkError e) {
                failures.add(e.toString());
            }
        }
        throw new IOException("SQLite's library could not be loaded: " + String.join("; ", failures));
    }

    @SuppressWarnings("restricted")
    private static void loadThrough(Path directory) throws Exception {
        String resource = LibraryLoaderUtil.getNativeLibResourcePath() + "/" + LibraryLoaderUtil.getNativeLibName();
        var copy =
                Files.createTempFile(directory, PREFIX + ProcessHandle.current().pid() + "-", ".lib");
        try {
            try (var in = SQLiteJDBCLoader.class.getResourceAsStream(resource);
                    var out = Files.newOutputStream(copy)) {
                if (in == null) {
                    throw new IOException("the driver has no " + resource);
                }
                in.transferTo(out);
            }
            // Tried here first, because on a failure the driver would unpack a copy of its own.
            System.load(copy.toAbsolutePath().toString());
            System.setProperty(PATH_PROPERTY, directory.toString());
            System.setProperty(NAME_PROPERTY, String.valueOf(copy.getFileName()));
            SQLiteJDBCLoader.initialize();
        } finally {
            System.clearProperty(PATH_PROPERTY);
            System.clearProperty(NAME_PROPERTY);
            Files.deleteIfExists(copy);
        }
    }

    /** Removes the copies of processes that were killed in the moment that they had one. */
    private static void sweep(Path directory) {
        try (var copies = Files.newDirectoryStream(directory, PREFIX + "*")) {
            for (var copy : copies) {
                var name = COPY.matcher(String.valueOf(copy.getFileName()));
                if (name.matches() && !isAnotherLiveProcess(Long.parseLong(name.group(1)))) {
                    var _ = copy.toFile().delete();
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            // A directory that cannot be listed may still take the library, and loading reports it if not.
        }
    }

    /** A restarted container gives Belljar the pid that it had before. */
    private static boolean isAnotherLiveProcess(long pid) {
        return pid != ProcessHandle.current().pid() && ProcessHandle.of(pid).isPresent();
    }
}
