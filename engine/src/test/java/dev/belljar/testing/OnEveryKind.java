package dev.belljar.testing;

import dev.belljar.config.Options;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each test of a subclass once for each kind of sandbox, on one warm engine of that kind. */
@ParameterizedClass
@MethodSource("dev.belljar.testing.Jar#kinds")
public abstract class OnEveryKind {
    protected static Jar jar;

    @Parameter
    protected Jar.Kind kind;

    @BeforeParameterizedClassInvocation
    static void open(Jar.Kind kind) {
        jar = new Jar(kind.settings().with(Options.POOL, "1"));
        jar.engine().keepWarm();
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void close() {
        jar.close();
    }
}
