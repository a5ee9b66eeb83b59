package dev.belljar.cli;

import dev.belljar.core.Text;
import dev.belljar.upkeep.Findings;
import java.util.function.Consumer;

/** Prints findings, one a line. */
record Report(Consumer<String> damage) implements Findings {
    static final int DAMAGED = 1;

    /** For a command whose result is something else. */
    static Report onStderr() {
        return new Report(sentences -> Diagnostics.warn("Damage: " + sentences));
    }

    static Report onStdout() {
        return new Report(sentences -> System.out.println(Text.visible(sentences)));
    }

    static String count(long number, String thing) {
        return number + " " + thing + (number == 1 ? "" : "s");
    }

    @Override
    public void damage(String sentences) {
        damage.accept(sentences);
    }

    @Override
    public void note(String sentences) {
        Diagnostics.warn(sentences);
    }
}
