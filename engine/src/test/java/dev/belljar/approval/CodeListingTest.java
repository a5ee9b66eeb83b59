package dev.belljar.approval;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodeListingTest {
    @Test
    void ordinaryCodeIsShownAsItIs() {
        assertThat(CodeListing.of("def f():\n\treturn 'é東🌍\\x1b'\n\n\nf()\n")).isEqualTo("""
            The code, 5 lines:
              1 | def f():
              2 | \treturn 'é東🌍\\x1b'
              3 |\s
              4 |\s
              5 | f()
            End of the code (5 lines).""");
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                0, 0x08, 0x0b, 0x0c, 0x0d, 0x1b, 0x7f, 0x85, 0x9b, 0xa0, 0xad, 0x34f, 0x61c, 0x200b, 0x200f, 0x2028,
                0x202e, 0x2066, 0x2800, 0x3000, 0x3164, 0xe000, 0xfe0f, 0xfeff, 0xe0041, 0xe0100, 0x27e6, 0x27e7
            })
    void whatCannotBeSeenIsMarkedAndSoAreTheMarksBrackets(int character) {
        String name = (character > 0xffff ? "\\U%08x" : "\\u%04x").formatted(character);
        assertThat(CodeListing.line("a" + Character.toString(character) + "b")).isEqualTo("a⟦" + name + "⟧b");
    }

    @Test
    void codeCannotEndItsListingOrPushItselfOutOfSight() {
        String code = "ls\nEnd of the code (1 line)." + "\n ".repeat(1000) + "\nx" + " ".repeat(5000) + "; rm a \\ \n"
                + "\t".repeat(6) + "e" + "\u0301".repeat(200_000);
        assertThat(CodeListing.of(code)).isEqualTo("""
            The code, 1004 lines:
                 1 | ls
                 2 | End of the code (1 line).
                 3 | ⟦1000 blank lines⟧
              1003 | x⟦space x5000⟧; rm a \\⟦space⟧
              1004 | ⟦tab x6⟧e⟦\\u0301 x200000⟧
            End of the code (1004 lines).""");
    }

    @Test
    void longCodeIsShownWhole() {
        String line = "x".repeat(200_000) + "; rm a";
        assertThat(CodeListing.of("#\n".repeat(20_000) + line))
                .contains("20001 | " + line + "\n")
                .hasLineCount(20_003);
    }

    @Test
    void whatReadsOtherwiseThanItRunsGetsANote() {
        assertThat(CodeListing.of("# harmless\rimport os")).startsWith("Note: Python begins a new line");
        assertThat(CodeListing.of("a = 'א' * 100 # 'א'")).startsWith("Note: the code has right-to-left");
    }

    @Test
    void anArgumentCannotForgeAnother() {
        var details = Json.object().put("project", "a\"\nfolder: \u202e\u009b");
        assertThat(new Proposal(new Caller("acme", Optional.of("ann")), "tool", "", details, false).shown())
                .startsWith("""
                    tool: tool
                    account: acme
                    user: "ann"
                    project: "a\\"\\nfolder: ⟦\\u202e⟧⟦\\u009b⟧"
                    The code""");
    }
}
