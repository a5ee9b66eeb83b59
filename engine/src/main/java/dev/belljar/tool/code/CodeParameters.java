package dev.belljar.tool.code;

import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Program;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.SourceText;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.workspace.path.PathSelection;
import java.time.Duration;
import java.util.List;

/** The arguments that say what to run, and the program that they make. */
public final class CodeParameters {
    private static final int MAX_PATHS = 10_000;

    static final Parameter<PathSelection> INPUTS = files(
            "input_files", "Only these paths, folders or globs go in /work. Leave it out for all files but .env ones.");

    private final CallLimits limits;
    private final Parameter<Language> language;
    private final Parameter<String> code;
    private final Parameter<String> stdin;
    private final Parameter<Duration> timeout;

    /** Each tool shows its own names for the languages and the time limit, and takes the other's too. */
    public static CodeParameters oneShot(CallLimits limits) {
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

    static Parameter<PathSelection> files(String name, String description) {
        return Parameter.words(name, MAX_PATHS, description).map(PathSelection::of);
    }

    static Parameter<Duration> timeout(Duration usual, Duration longest) {
        return timeout("timeout", "timeout_seconds", usual, longest);
    }

    private static Parameter<Duration> timeout(String name, String alias, Duration usual, Duration longest) {
        return Parameter.seconds(name, usual, longest, "In seconds.").alias(alias);
    }

    public List<Parameter<?>> all() {
        return List.of(language, code, stdin, timeout);
    }

    /** As it was sent. */
    String code(Arguments arguments) {
        return arguments.get(code);
    }

    public Language language(Arguments arguments) {
        return arguments.get(language);
    }

    public Program program(Arguments arguments, ToolCall call) {
        var given = arguments.find(stdin);
        return new Program(
                SourceText.tidy(code.name(), language(arguments), arguments.get(code)),
                given.orElse(""),
                call.stdin().filter(_ -> given.isEmpty()),
                arguments.find(timeout).orElse(limits.defaultTimeout()),
                limits.output());
    }
}
