package dev.belljar.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.GuestRuntime;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Mount;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Profile.Preload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The source under runtimes/, and the kinds of sandbox that it makes. */
public final class Runtimes {
    /** What programs import most. Each module here makes every fork a little slower. */
    private static final List<String> COMMON_MODULES = List.of(
            "base64",
            "bisect",
            "collections",
            "copy",
            "csv",
            "dataclasses",
            "datetime",
            "decimal",
            "fractions",
            "functools",
            "hashlib",
            "heapq",
            "itertools",
            "json",
            "math",
            "pathlib",
            "random",
            "re",
            "statistics",
            "string",
            "textwrap",
            "time",
            "typing");

    /** Any import but that of a module which every Python starts with. */
    private static final Pattern IMPORT = Pattern.compile("\\bimport\\b(?!\\s+(?:os|sys)\\s*(?:[;#\\n]|$))");

    private static final List<String> PROJECT_FILES = List.of(
            "belljar_runtime/__init__.py",
            "belljar_runtime/sitecustomize.py",
            "belljar_runtime/installs.py",
            "belljar_runtime/project.py",
            "belljar_runtime/native.py",
            "belljar_figures.py",
            "node_project.js");

    static final List<String> PROGRAM_FILES = List.of(
            "belljar_runtime/script.py",
            "belljar_runtime/program_file.py",
            "belljar_runtime/launch.py",
            "node_start.js");

    static final List<String> SESSION_FILES = Stream.concat(
                    Stream.of(
                                    "__init__",
                                    "texts",
                                    "trees",
                                    "sources",
                                    "bindings",
                                    "refusals",
                                    "access",
                                    "screening",
                                    "flow",
                                    "sizes",
                                    "calls",
                                    "instrument",
                                    "compiler",
                                    "imports",
                                    "streams",
                                    "errors",
                                    "awaiting",
                                    "markup",
                                    "showing",
                                    "shell",
                                    "listings",
                                    "ending",
                                    "notebook")
                            .map(name -> "belljar_cells/" + name + ".py"),
                    Stream.of("__init__", "steps", "descriptors", "snapshot", "interpreter")
                            .map(name -> "belljar_session/" + name + ".py"))
            .toList();

    private static final GuestRuntime PROGRAMS =
            new GuestRuntime("belljar_runtime.launch", () -> sources(PROGRAM_FILES), COMMON_MODULES, Libraries.MODULES);

    private static final GuestRuntime SESSIONS = new GuestRuntime(
            "belljar_session.interpreter", () -> sources(SESSION_FILES), COMMON_MODULES, Libraries.FOR_SESSIONS);

    static final List<String> LASTING_FILES = Stream.concat(
                    Stream.of(
                                    "__init__",
                                    "replies",
                                    "home",
                                    "files",
                                    "watching",
                                    "activity",
                                    "archive",
                                    "results",
                                    "python_kernel",
                                    "context",
                                    "helpers")
                            .map(name -> "belljar_lasting/" + name + ".py"),
                    Stream.of("node_kernel.js"))
            .toList();

    private static final GuestRuntime LASTING = new GuestRuntime(
            "belljar_lasting.helpers", () -> sources(LASTING_FILES), COMMON_MODULES, Libraries.FOR_CONTEXTS);

    /** Where programs written for E2B write, for a back end that cannot make the whole root writable. */
    private static final List<String> USUAL_FOLDERS =
            List.of("/tmp", "/home", "/root", "/code", "/workspace", "/large_tool_results", "/conversation_history");

    private Runtimes() {}

    /**
     * For a sandbox whose processes run between calls.
     *
     * @param like the limits of a project's sandbox
     * @param root what it can write besides /work. Without that, it has the folders of a project's sandbox
     */
    public static Profile lasting(Limits like, Optional<ByteSize> root, boolean layered) {
        if (root.isEmpty()) {
            return new Profile(Language.BASH, like, Mount.WORK, LASTING, Profile.Use.LASTING, Preload.MODULES);
        }
        var scratch = Stream.concat(
                like.scratch().stream().filter(folder -> !USUAL_FOLDERS.contains(folder.path())),
                (layered ? List.of(Mount.ROOT) : USUAL_FOLDERS)
                        .stream().map(path -> new Limits.Scratch(path, root.get())));
        var limits = new Limits(like.memory(), like.processes(), like.cores(), scratch.toList());
        return new Profile(Language.BASH, limits, Mount.WORK, LASTING, Profile.Use.LASTING, Preload.LIBRARIES);
    }

    /** For one program with no files; see {@link Profile#withFiles}. */
    public static Profile program(Language language, Limits limits, String workdir) {
        return new Profile(language, limits, workdir, PROGRAMS, Profile.Use.PROGRAM, Preload.NOTHING);
    }

    /** The kinds of sandbox that short programs get. */
    public static List<Profile> usual(Function<Language, Profile> plain) {
        var importing = plain.apply(Language.PYTHON).withPreload(Preload.MODULES);
        return Stream.concat(Stream.of(Language.values()).map(plain), Stream.of(importing))
                .toList();
    }

    /** For a Python session with the limits and the folder of the given profile. */
    public static Profile session(Profile like) {
        return new Profile(
                Language.PYTHON, like.limits(), like.workdir(), SESSIONS, Profile.Use.SESSION, Preload.MODULES);
    }

    /** The profile, with as much imported beforehand as the code would gain by. */
    public static Profile suiting(Profile profile, String code) {
        boolean isPython = profile.language() == Language.PYTHON;
        if (profile.preload() == Preload.LIBRARIES || (isPython && Libraries.suit(code, profile.session()))) {
            return profile.withPreload(Preload.LIBRARIES);
        }
        // A supervisor hashes files, with one of those modules.
        boolean imports = profile.use() != Profile.Use.PROGRAM
                || (isPython && IMPORT.matcher(code).find());
        return imports ? profile.withPreload(Preload.MODULES) : profile;
    }

    public static String source(String file) {
        try (var in = Runtimes.class.getResourceAsStream("/dev/belljar/runtimes/" + file)) {
            return new String(Objects.requireNonNull(in, file).readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, String> sources(List<String> files) {
        var sources = new LinkedHashMap<String, String>();
        Stream.concat(PROJECT_FILES.stream(), files.stream()).forEach(file -> sources.put(file, source(file)));
        return sources;
    }
}
