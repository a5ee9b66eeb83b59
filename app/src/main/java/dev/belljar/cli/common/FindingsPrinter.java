package dev.belljar.cli.common;

import dev.belljar.core.Text;
import dev.belljar.upkeep.Findings;
import java.util.function.Consumer;

/** Prints findings, one a line. */
public record FindingsPrinter(Consumer<String> damage) implements Findings {
    public static final int DAMAGED = 1;

    /** For a command whose result is something else. */
    public static FindingsPrinter onStderr() {
        return new FindingsPrinter(sentences -> Diagnostics.warn("Damage: " + sentences));
    }

    public static FindingsPrinter onStdout() {
        return new FindingsPrinter(sentences -> System.out.println(Text.visible(sentences)));
    }

    public static String count(long number, String thing) {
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
