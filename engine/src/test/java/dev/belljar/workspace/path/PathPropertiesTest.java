package dev.belljar.workspace.path;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.FileAddress;
import dev.belljar.workspace.folder.FolderRules;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** However a path, a glob or an address is spelt, it leads neither out of its project nor past a folder's rules. */
class PathPropertiesTest {
    private static final FolderRules RULES = new FolderRules(
            Path.of("/home/me/site"), List.of(ProjectPath.parse("state")), List.of(".vscode", ".config/fish"));

    @Property(seed = "7", tries = 2000)
    void anyTextIsRefusedOrIsAPlainPathThatReadsBackAsItself(@ForAll("texts") String given) {
        accepted(() -> ProjectPath.parse(given)).ifPresent(path -> {
            assertInside(path);
            assertThat(ProjectPath.parse(path.toString())).isEqualTo(path);
        });
    }

    @Property(seed = "7", tries = 3000)
    void noPercentCodingLeadsOutOrIntoAnotherProject(@ForAll("coded") String path) {
        accepted(() -> FileAddress.parse("projects/mine/files/" + path)).ifPresent(address -> {
            assertThat(address.project()).isEqualTo("mine");
            assertInside(address.path());
            assertThat(address.path().toString()).doesNotContain("\uFFFD");
        });
    }

    @Property(seed = "7", tries = 2000)
    void anAddressIsDecodedExactlyOnce(@ForAll("texts") String name, @ForAll("coded") String project) {
        accepted(() -> ProjectPath.parse(name)).ifPresent(path -> {
            var address = new FileAddress(project, path, Optional.of(2));
            assertThat(FileAddress.parse(address.encoded())).isEqualTo(address);
        });
    }

    @Property(seed = "7", tries = 3000)
    void aGlobMatchesOnlyBeneathItsBaseAndNoWalkMissesAMatch(
            @ForAll("globs") String text, @ForAll("plain") String name) {
        accepted(() -> new Glob(ProjectPath.parseFolder(text))).ifPresent(glob -> {
            var file = ProjectPath.parse(name);
            assertThat(glob.base().names()).doesNotContain("..", ".", "");
            assertThat(glob.matcher().matches(glob.literal())).isTrue();
            if (glob.matcher().matches(file)) {
                assertThat(glob.base().holds(file)).isTrue();
                assertThat(ProjectPath.withFolders(List.of(file))).allMatch(glob.matcher()::mayMatchBeneath);
            }
        });
    }

    @Property(seed = "7", tries = 2000)
    void aGlobAgreesWithThatOfTheJdk(@ForAll("simpleGlobs") String text, @ForAll("plain") String name) {
        var theirs = FileSystems.getDefault().getPathMatcher("glob:" + text);
        var file = ProjectPath.parse(name);
        assertThat(new Glob(ProjectPath.parse(text)).matcher().matches(file))
                .isEqualTo(ProjectPath.withFolders(List.of(file)).stream()
                        .anyMatch(each -> !each.equals(ProjectPath.ROOT) && theirs.matches(Path.of(each.toString()))));
    }

    @Property(seed = "7", tries = 2000)
    void noSpellingOfAClosedNameCanBeWritten(@ForAll("closed") String given) {
        assertThat(isClosed(ProjectPath.parse(given))).isTrue();
    }

    @Property(seed = "7", tries = 300)
    void otherNamesCan(@ForAll("plain") String given) {
        assertThat(isClosed(ProjectPath.parse(given))).isFalse();
    }

    private static boolean isClosed(ProjectPath path) {
        return RULES.hides(path) || RULES.isProtected(path) || FolderRules.isDependency(path);
    }

    @Provide
    Arbitrary<String> texts() {
        return joined(
                "", "/", "/", ".", "..", "a", "/work", "\\", "\0", "\uD800", "😀", "%", "%2F", "?", "#", "+", " ",
                "\n");
    }

    @Provide
    Arbitrary<String> coded() {
        return joined(
                "",
                "/",
                "%2F",
                "%2f",
                ".",
                "..",
                "%2e",
                "%2E%2E",
                "%252e",
                "%c0%ae",
                "%00",
                "%",
                "%e9",
                "%C3%A9",
                "a",
                "%5C",
                ";",
                "?",
                "/files/",
                "work",
                "%ED%A0%80",
                "%-1");
    }

    @Provide
    Arbitrary<String> globs() {
        return joined(
                "", "/", "/", "*", "**", "?", "[", "]", "[!", "{", "}", ",", "-", "^", "\\", "a", "b", ".", "..", "(");
    }

    @Provide
    Arbitrary<String> simpleGlobs() {
        return joined("/", "*", "a*", "*b", "?", "??", "[ab]", "[!a]*", "{a,ab}", "{b,a*}", "a", "*.?");
    }

    @Provide
    Arbitrary<String> plain() {
        return Arbitraries.of("a", "b", "ab", "a.b")
                .list()
                .ofMinSize(1)
                .ofMaxSize(4)
                .map(names -> String.join("/", names));
    }

    /** As one file system or another would take for the same name: by case, width, unseen signs and a last dot. */
    @Provide
    Arbitrary<String> closed() {
        var name = Arbitraries.of("state", ".git", "a/.git", "a/b/git~1", ".vscode", "a/.vscode", "b/.config/fish");
        var disguises = Arbitraries.integers().between(0, 5).list().ofSize(16);
        return Combinators.combine(
                        Arbitraries.of("", "./", "/work/", "x/../", ".//"),
                        name,
                        disguises,
                        Arbitraries.of("", ".", " ", ". .", ".\u200C"),
                        Arbitraries.of("", "/config", "/a/../b"))
                .as((before, closed, how, tail, after) -> before
                        + IntStream.range(0, closed.length())
                                .mapToObj(at -> disguise(closed.charAt(at), how.get(at)))
                                .collect(Collectors.joining())
                        + tail
                        + after);
    }

    private static String disguise(char sign, int how) {
        int toFullWidth = 0xFEE0;
        return sign == '/'
                ? "/"
                : switch (how) {
                    case 1 -> Character.toString(Character.toUpperCase(sign));
                    case 2 -> "\u200C" + sign;
                    case 3 -> Character.toString(sign + toFullWidth);
                    default -> Character.toString(sign);
                };
    }

    private static Arbitrary<String> joined(String between, String... parts) {
        return Arbitraries.of(parts)
                .list()
                .ofMinSize(1)
                .ofMaxSize(between.isEmpty() ? 7 : 3)
                .map(list -> String.join(between, list));
    }

    private static void assertInside(ProjectPath path) {
        assertThat(Path.of("/work").resolve(path.toString()).normalize()).hasToString("/work/" + path);
    }

    private static <T> Optional<T> accepted(Supplier<T> reading) {
        try {
            return Optional.of(reading.get());
        } catch (BelljarException e) {
            assertThat(e.code()).isEqualTo(ErrorCode.INVALID_ARGUMENT);
            return Optional.empty();
        }
    }
}
