package dev.belljar.sandbox.linux;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * An image as bubblewrap shows it: an empty root, and what is added to it. All of it is read-only.
 *
 * @param python the command that starts the supervisor, inside
 * @param searchPath PATH, inside
 */
record View(String name, Supplier<Optional<String>> digest, List<Entry> entries, String python, String searchPath) {
    static final String SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    sealed interface Entry {
        String target();
    }

    /** Shows a real path of the host. */
    record Bind(Path source, String target) implements Entry {}

    record Link(String target, String pointsTo) implements Entry {}

    /** A made-up file. With {@code over}, it hides a file that a {@link Bind} shows. */
    record Text(String target, String content, boolean over) implements Entry {}

    /** Hides a folder that a {@link Bind} shows. */
    record Cover(String target) implements Entry {}

    View withEntries(List<Entry> others) {
        return new View(name, digest, List.copyOf(others), python, searchPath);
    }
}
