package dev.belljar.run;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Something that a program asked for and the image does not have, as told by the program's output. That text is hostile,
 * so a name is only ever a short plain word.
 */
record MissingPackage(Kind kind, String name) {
    enum Kind {
        PYTHON_MODULE,
        NODE_PACKAGE,
        COMMAND,
        /** The program tried to install it. */
        PIP_INSTALL,
        NPM_INSTALL,
        APT_INSTALL
    }

    /** A failure is told last, and looking at all of a megabyte would delay every noisy run. */
    private static final int TAIL = 64 * 1024;

    private static final int MAX_LINE = 1000;

    /** Each sign has one of these. Most output has none, and is spared the patterns. */
    private static final List<String> CLUES = List.of(
            "No module named",
            "optional dependency",
            "`Import ",
            "Cannot find ",
            "not found",
            "No such file",
            "ENOENT",
            "No matching",
            "externally-managed",
            "npm ",
            "E: ",
            "W: ");

    private static final String WORD = "[A-Za-z0-9][\\w.+-]{0,63}";
    private static final String MODULE = "[A-Za-z]\\w{0,63}";
    private static final String NPM = "(?:@" + WORD + "(?:/|%2[fF]))?" + WORD;

    /** @param evenAfterSuccess a shell goes on after such a line, so the exit code says nothing of it */
    private record Sign(Kind kind, boolean evenAfterSuccess, Pattern line) {
        Sign(Kind kind, boolean evenAfterSuccess, String line) {
            this(kind, evenAfterSuccess, Pattern.compile(line));
        }
    }

    private static final List<Sign> SIGNS = List.of(
            // Not 'a.b': Python names the first part that it cannot find, so there the package itself is installed.
            new Sign(Kind.PYTHON_MODULE, false, "ModuleNotFoundError: No module named '(" + MODULE + ")'(?:$|\\))"),
            new Sign(Kind.PYTHON_MODULE, false, "^/\\S*python[\\d.]*: No module named (" + MODULE + ")$"),
            new Sign(Kind.PYTHON_MODULE, false, "Missing optional dependency '(" + WORD + ")'"),
            new Sign(Kind.PYTHON_MODULE, false, "`Import (" + WORD + ")` failed"),
            new Sign(
                    Kind.NODE_PACKAGE, false, "Error.*: Cannot find (?:module|package) '(" + NPM + ")(?:/[\\w./-]*)?'"),
            new Sign(Kind.APT_INSTALL, true, ": sudo: (?:command )?not found()$"),
            new Sign(Kind.COMMAND, true, ": (" + WORD + "): command not found$"),
            new Sign(Kind.COMMAND, true, "(?:: \\d+|: exec): (" + WORD + "): not found$"),
            new Sign(Kind.COMMAND, false, "^(?:/usr/bin/)?(?:env|xargs): ['‘]?(" + WORD + ")['’]?: No such file"),
            new Sign(Kind.COMMAND, false, ": failed to run command ['‘](" + WORD + ")['’]: No such file"),
            new Sign(Kind.COMMAND, false, "Error: spawn(?:Sync)? (" + WORD + ") ENOENT$"),
            new Sign(
                    Kind.PIP_INSTALL,
                    true,
                    "^ERROR: No matching distribution found for (" + WORD + ")(?:$|[=<>~!\\[])"),
            new Sign(Kind.PIP_INSTALL, true, "^error: externally-managed-environment()$"),
            new Sign(Kind.NPM_INSTALL, true, "^npm (?:ERR!|error) .*request to https?://[\\w.-]+/(" + NPM + ") failed"),
            new Sign(Kind.APT_INSTALL, true, "^E: Unable to locate package (" + WORD + ")$"),
            new Sign(Kind.APT_INSTALL, true, "^[EW]: (?:Could not open|Not using locking for read only) lock file() "),
            new Sign(Kind.APT_INSTALL, true, "^E: List directory /var/lib/apt/()"));

    /** What Python's subprocess raises. Only the frames above it tell it from a missing data file. */
    private static final Pattern NO_SUCH_FILE =
            Pattern.compile("^FileNotFoundError: \\[Errno 2] No such file or directory: '([A-Za-z0-9][\\w+-]{0,63})'$");

    /** Such as xdg-open, which tries one browser after another. The program asked for none of them. */
    private static final Pattern SYSTEM_SCRIPT = Pattern.compile("/usr/bin/(?!(?:ba|da)?sh:)[\\w-]+: (?:line )?\\d+: ");

    /** In order of appearance. A failed install has an empty name if neither the installer nor a later error gives one. */
    static List<MissingPackage> in(String output, boolean failed) {
        String tail = output.substring(Math.max(0, output.length() - TAIL));
        if (CLUES.stream().noneMatch(tail::contains)) {
            return List.of();
        }
        var lacks = new ArrayList<MissingPackage>();
        boolean starting = false;
        for (String line : tail.lines().toList()) {
            if (line.length() > MAX_LINE) {
                continue;
            }
            if (line.startsWith("  File \"")) {
                starting = line.endsWith("in _execute_child");
            }
            if (CLUES.stream().noneMatch(line::contains)
                    || SYSTEM_SCRIPT.matcher(line).lookingAt()) {
                continue;
            }
            var file = NO_SUCH_FILE.matcher(line);
            if (failed && starting && file.find()) {
                lacks.add(new MissingPackage(Kind.COMMAND, file.group(1)));
            }
            for (var sign : SIGNS) {
                var match = sign.line().matcher(line);
                if ((failed || sign.evenAfterSuccess()) && match.find()) {
                    lacks.add(new MissingPackage(sign.kind(), match.group(1).replaceAll("%2[fF]", "/")));
                    break;
                }
            }
        }
        boolean named = lacks.stream().anyMatch(missing -> !missing.name().isEmpty());
        return lacks.stream()
                .filter(missing -> !(named && missing.name().isEmpty()))
                .distinct()
                .toList();
    }
}
