package dev.belljar.workspace.path;

import static dev.belljar.workspace.Desk.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.nio.file.Path;
import java.util.Arrays;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProjectPathTest {
    @ParameterizedTest
    @CsvSource({"/work/a/b,a/b", "./a,a", "a//b/./c,a/b/c", "a/../b,b", "work/a,work/a", "..a,..a", "a\\b,a\\b"})
    void isMadePlain(String given, String plain) {
        assertThat(ProjectPath.parse(given)).hasToString(plain);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ".",
                "a/",
                "/work",
                "../a",
                "a/../../b",
                "/tmp/a",
                "/work/../a",
                "/workshop/a",
                "a\0",
                "\uD800"
            })
    void mustNameAFileInside(String given) {
        assertRefused(() -> ProjectPath.parse(given), ErrorCode.INVALID_ARGUMENT, "The path");
    }

    @Test
    void isBoundedInBytes() {
        assertThat(ProjectPath.parse("東".repeat(85)).name()).hasSize(85);
        assertRefused(() -> ProjectPath.parse("東".repeat(86)), ErrorCode.INVALID_ARGUMENT, "255 bytes");
        assertThat(ProjectPath.parse("a/".repeat(127) + "b").names()).hasSize(128);
        assertRefused(() -> ProjectPath.parse("a/".repeat(128) + "b"), ErrorCode.INVALID_ARGUMENT, "128 levels");
        assertRefused(
                () -> ProjectPath.parse(("a".repeat(200) + "/").repeat(21) + "b"), ErrorCode.INVALID_ARGUMENT, "4096");
    }

    @Property(seed = "3", tries = 3000)
    void whateverIsAcceptedStaysInside(@ForAll("spellings") String given) {
        try {
            String plain = ProjectPath.parseFolder(given).toString();
            assertThat(Path.of("/work").resolve(plain))
                    .isEqualTo(Path.of("/work").resolve(given).normalize());
            assertThat(plain.split("/", -1)).doesNotContain("..", ".");
        } catch (BelljarException e) {
            assertThat(e.code()).isEqualTo(ErrorCode.INVALID_ARGUMENT);
            assertThat(given.startsWith("/") || given.contains("..")).isTrue();
        }
    }

    @Property(seed = "3", tries = 3000)
    void sortsAsTheDatabaseDoes(@ForAll("names") String one, @ForAll("names") String other) {
        assertThat(Integer.signum(ProjectPath.compare(one, other)))
                .isEqualTo(Integer.signum(Arrays.compareUnsigned(one.getBytes(UTF_8), other.getBytes(UTF_8))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        *.csv         | a.csv           | true
        *.csv         | d/a.csv         | false
        **/*.csv      | a.csv           | true
        **/*.csv      | d/e/a.csv       | true
        d/**          | d/e/a.csv       | true
        d/*           | d/e/a.csv       | true
        d/**/e/*.txt  | d/e/e/a.txt     | true
        ?.txt         | 😀.txt          | true
        [a-c].txt     | b.txt           | true
        [!a-c].txt    | b.txt           | false
        *.{png,jp*g}  | a.jpeg          | true
        *.{png,jpg}   | a.gif           | false
        [id]/*.js     | [id]/page.js    | true
        a+(b).*       | a+(b).txt       | true
        *.txt         | aXtxt           | false
        {a*           | {a*             | true
        [z-a]*        | z               | false
        """)
    void globs(String pattern, String path, boolean matches) {
        assertThat(new Glob(ProjectPath.parse(pattern)).matcher().matches(ProjectPath.parse(path)))
                .isEqualTo(matches);
    }

    /** A matcher that backtracks would not end within the life of the machine. */
    @Test
    void aHostileGlobEnds() {
        var glob = new Glob(ProjectPath.parse("**/".repeat(60) + "*a".repeat(100) + "b"));
        assertThat(glob.matcher().matches(ProjectPath.parse("a/".repeat(100) + "a".repeat(255))))
                .isFalse();
    }

    @Provide
    Arbitrary<String> spellings() {
        return joined("/", "/", ".", "..", "a", "work", "/work/", "\\");
    }

    @Provide
    Arbitrary<String> names() {
        return joined("a", ".", "/", "0", "é", "\uFFFD", "😀", "😁");
    }

    private static Arbitrary<String> joined(String... parts) {
        return Arbitraries.of(parts).list().ofMaxSize(8).map(list -> String.join("", list));
    }
}
