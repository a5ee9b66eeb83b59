package dev.belljar.sandbox;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The Python that a worker is handed to once it is confined. It runs beside the user's code, so nothing relies on it.
 * Equal only to itself: each has templates of its own.
 */
public final class GuestRuntime {
    /** For a sandbox that has no worker, and only starts {@link Command}s. */
    public static final GuestRuntime NONE = new GuestRuntime("", Map::of, List.of(), List.of());

    private final String entry;
    private final Supplier<Map<String, String>> sources;
    private final List<String> modules;
    private final List<List<String>> libraries;

    /**
     * @param entry the module with the functions {@code prepare} and {@code start}: see guest/belljar_guest/worker.py
     * @param sources by path. Those in a folder are imported
     * @param modules the standard ones that are worth importing beforehand
     * @param libraries the modules of each library that is: see {@link Profile.Preload}
     */
    public GuestRuntime(
            String entry, Supplier<Map<String, String>> sources, List<String> modules, List<List<String>> libraries) {
        this.entry = entry;
        this.sources = sources;
        this.modules = modules;
        this.libraries = libraries;
    }

    public String entry() {
        return entry;
    }

    Map<String, String> sources() {
        return sources.get();
    }

    public List<String> modules() {
        return modules;
    }

    public List<List<String>> libraries() {
        return libraries;
    }
}
