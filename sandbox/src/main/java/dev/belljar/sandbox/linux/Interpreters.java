package dev.belljar.sandbox.linux;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Adds an interpreter from outside /usr to the host image. Each is asked where it lives, which sees through shims. */
final class Interpreters {
    private static final int MAX_LINKS = 40;

    private Interpreters() {}

    /** Returns the executable's path, which is the same inside. */
    static Path showPython(Path named, List<View.Entry> entries) throws IOException {
        var paths = ask(
                "--python",
                named,
                "-I",
                "-c",
                "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')");
        for (var prefix : paths.subList(1, paths.size())) {
            showPrefix("--python", prefix, entries);
        }
        showLinks(paths.getFirst(), entries);
        return paths.getFirst();
    }

    /** Returns the executable's path, which is the same inside. */
    static Path showNode(Path named, List<View.Entry> entries) throws IOException {
        var executable = ask("--node", named, "-p", "process.execPath").getFirst();
        var folder = Objects.requireNonNull(executable.getParent());
        var prefix = folder.endsWith("bin") ? folder.getParent() : null;
        // A lone binary in ~/bin or ~/.local/bin has no prefix of its own, and its neighbours are none of the code's
        // business.
        boolean installation = prefix != null && !holdsPrivateFiles(prefix) && !prefix.endsWith(".local");
        showPrefix("--node", installation && prefix != null ? prefix : executable, entries);
        return executable;
    }

    private static List<Path> ask(String flag, Path interpreter, String first, String... rest) {
        var command = new ArrayList<>(List.of(interpreter.toString(), first));
        command.addAll(List.of(rest));
        try {
            var paths = Machine.ask(command, Map.of())
                    .lines()
                    .filter(line -> line.startsWith("/"))
                    .map(Path::of)
                    .toList();
            if (paths.isEmpty()) {
                throw new IOException("it did not say where it is installed");
            }
            return paths;
        } catch (IOException e) {
            throw new NotConfiguredException(
                    Reason.INTERPRETER_MISSING,
                    flag + " names " + interpreter + ", which does not run: " + e.getMessage() + ".",
                    "Give " + flag + " the path of the interpreter itself.");
        }
    }

    private static void showPrefix(String flag, Path prefix, List<View.Entry> entries) throws IOException {
        var real = prefix.toRealPath();
        if (holdsPrivateFiles(real)) {
            throw new NotConfiguredException(
                    Reason.IMAGE_UNAVAILABLE,
                    "The interpreter of " + flag + " is installed straight into " + real
                            + ", all of which code would see.",
                    "Name one that has a folder of its own, such as a venv.");
        }
        for (var target : List.of(real, prefix)) {
            if (!isShown(target, entries)) {
                entries.add(new View.Bind(real, target.toString()));
            }
        }
    }

    /** A venv's python is a chain of links, which may pass through folders that are not shown. */
    private static void showLinks(Path executable, List<View.Entry> entries) throws IOException {
        var hop = executable;
        for (int count = 0; count < MAX_LINKS && isShown(hop, entries) && Files.isSymbolicLink(hop); count++) {
            hop = hop.resolveSibling(Files.readSymbolicLink(hop)).normalize();
        }
        if (!isShown(hop, entries)) {
            entries.add(new View.Link(hop.toString(), hop.toRealPath().toString()));
        }
    }

    private static boolean holdsPrivateFiles(Path prefix) {
        return Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")))
                        .startsWith(prefix)
                || prefix.equals(Path.of("/tmp"));
    }

    private static boolean isShown(Path path, List<View.Entry> entries) {
        return entries.stream().anyMatch(entry -> switch (entry) {
            case View.Bind bind -> path.startsWith(bind.target());
            case View.Link link -> path.startsWith(link.target());
            case View.Text _, View.Cover _ -> false;
        });
    }
}
