package dev.belljar.tool;

import dev.belljar.project.Selection;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Program;
import java.time.Duration;
import java.util.List;

/** The arguments that say what to run, and the program that they make. */
final class CodeParameters {
    private static final int MAX_PATHS = 10_000;

    static final Parameter<Selection> INPUTS = files(
            "input_files", "Only these paths, folders or globs go in /work. Leave it out for all files but .env ones.");

    private final CallLimits limits;
    private final Parameter<Language> language;
    private final Parameter<String> code;
    private final Parameter<String> stdin;
    private final Parameter<Duration> timeout;

    /** Each tool shows its own names for the languages and the time limit, and takes the other's too. */
    static CodeParameters oneShot(CallLimits limits) {
        return new CodeParameters(limits, List.of("python", "node", "bash"), "timeout_seconds", "timeout");
    }

    static CodeParameters inProject(CallLimits limits) {
        return new CodeParameters(limits, List.of("javascript", "python", "bash"), "timeout", "timeout_seconds");
    }

    private CodeParameters(CallLimits limits, List<String> languages, String timeoutName, String timeoutAlias) {
        this.limits = limits;
        this.language = Parameter.choice("language", languages, "The language of the code.", Language::named)
                .asRequired();
        this.code = Parameter.text("code", limits.code(), "The whole program.").asRequired();
        this.stdin = Parameter.text("stdin", limits.stdin(), "The program's standard input.");
        this.timeout = timeout(timeoutName, timeoutAlias, limits.defaultTimeout(), limits.maxTimeout());
    }

    static Parameter<Selection> files(String name, String description) {
        return Parameter.words(name, MAX_PATHS, description).map(Selection::of);
    }

    static Parameter<Duration> timeout(Duration usual, Duration longest) {
        return timeout("timeout", "timeout_seconds", usual, longest);
    }

    private static Parameter<Duration> timeout(String name, String alias, Duration usual, Duration longest) {
        return Parameter.seconds(name, usual, longest, "In seconds.").alias(alias);
    }

    List<Parameter<?>> all() {
        return List.of(language, code, stdin, timeout);
    }

    /** As it was sent. */
    String code(Arguments arguments) {
        return arguments.get(code);
    }

    Language language(Arguments arguments) {
        return arguments.get(language);
    }

    Program program(Arguments arguments, Call call) {
        var given = arguments.find(stdin);
        return new Program(
                SourceText.tidy(code.name(), language(arguments), arguments.get(code)),
                given.orElse(""),
                call.stdin().filter(_ -> given.isEmpty()),
                arguments.find(timeout).orElse(limits.defaultTimeout()),
                limits.output());
    }
}
