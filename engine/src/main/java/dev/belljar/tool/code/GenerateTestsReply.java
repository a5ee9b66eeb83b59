package dev.belljar.tool.code;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.testgen.GeneratedTests;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.ToolReply;

/** The result of {@code generate_tests}. */
public record GenerateTestsReply(@JsonUnwrapped GeneratedTests made) implements ToolReply {
    private static final int ROOM_FOR_NOTES = 300;

    /** The shares are rounded down, so that 100% means all. */
    public String summary() {
        return made.tests() + (made.tests() == 1 ? " test" : " tests") + ", with "
                + (int) (made.branchCoverage() * 100 + 1e-9) + "% branch coverage and "
                + (int) (made.mutationScore() * 100 + 1e-9) + "% of deliberate faults caught";
    }

    @Override
    public String modelText() {
        String warnings = made.warnings().isEmpty() ? "" : "\n" + ModelText.warnings(made.warnings());
        if (made.tests() == 0) {
            return "No test could be made." + warnings;
        }
        String code = made.testCode();
        int room = ModelText.MAX_LENGTH - ROOM_FOR_NOTES - warnings.length();
        if (code.length() > room) {
            // Between two tests where possible, so that what is shown still runs.
            int end = code.lastIndexOf("\n\n\n", room);
            code = code.substring(0, Math.max(0, end >= 0 ? end : code.lastIndexOf('\n', room)))
                    + "\n\n\n# The rest is cut here. Ask for one function at a time.\n";
        }
        return summary() + ". All pass. Nothing was saved." + warnings + "\n\n" + code;
    }
}
