package dev.belljar.tool;

import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Program;
import java.time.Duration;
import java.util.List;

/** The arguments that say what to run, and the program that they make. */
final class CodeParameters {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private final CallLimits limits;
    private final Parameter<Language> language = Parameter.language(List.of("python", "node", "bash"));
    private final Parameter<String> code;
    private final Parameter<String> stdin;
    private final Parameter<Duration> timeout;

    CodeParameters(CallLimits limits) {
        this.limits = limits;
        this.code = Parameter.text("code", limits.code(), "The whole program.").asRequired();
        this.stdin = Parameter.text("stdin", limits.stdin(), "The program's standard input.");
        this.timeout = Parameter.seconds(
                        "timeout_seconds",
                        limits.defaultTimeout(),
                        limits.maxTimeout(),
                        "The wall-clock limit in seconds.")
                .alias("timeout");
    }

    List<Parameter<?>> all() {
        return List.of(language, code, stdin, timeout);
    }

    Language language(Arguments arguments) {
        return arguments.get(language);
    }

    Program program(Arguments arguments, Call call) {
        var given = arguments.find(stdin);
        return new Program(
                tidy(language(arguments), arguments.get(code)),
                given.orElse(""),
                call.stdin().filter(_ -> given.isEmpty()),
                arguments.find(timeout).orElse(limits.defaultTimeout()),
                limits.output());
    }

    /** Undoes what Windows editors add. Python and Node read CRLF by themselves. */
    private static String tidy(Language language, String code) {
        String bare = code.startsWith(BYTE_ORDER_MARK) ? code.substring(1) : code;
        return language == Language.BASH ? bare.replace("\r\n", "\n") : bare;
    }
}
