package dev.belljar.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Random commands leave in a project what they leave in a plain folder, and undoing them all gives back the start. */
@Tag("long")
class PlainFolderTest {
    /** A time that a command chose is shown, and any other is "now". A folder's follows its entries. */
    private static final String TREE = """
        find . -mindepth 1 -name pad -prune -o -type d -printf '%p/ %m\\n' -o -type l -printf '%p -> %l\\n' \
        -o -newermt 2020-01-01 -printf '%p %m now\\n' -o -printf '%p %m %Ts\\n' | LC_ALL=C sort
        grep -rs --exclude-dir=pad '' . | LC_ALL=C sort""";

    private static final String START = """
        mkdir -p a/b c; mkdir -m 700 'ü x'; echo 1 > a/c; echo 2 > a/b/a; echo 3 > b; ln -s a/b d
        chmod 750 b; chmod 600 a/c; touch -d @1400000000 a/c b""";

    private static final List<String> NAMES = List.of("a", "b", "c", "d", "'ü x'");

    private static final List<String> COMMANDS = List.of(
            "echo N > P",
            "echo N > P",
            "echo N >> P",
            "echo same > P",
            "mkdir P",
            "mkdir -p P",
            "mkdir -p P",
            "mkdir -m 700 P",
            "mv P P",
            "mv P P",
            "mv -T P P",
            "cp P P",
            "rm P",
            "rm -r P",
            "rmdir P",
            "ln -s P P",
            "ln -sfn P P",
            "test -f P && chmod 600 $_",
            "test -f P && chmod 444 $_ && chmod u+w $_",
            "chmod 755 P",
            "test -d P && chmod 750 $_",
            "test -f P && touch -d @15000N $_",
            "touch P",
            "test -f P && truncate -s 0 $_",
            "test -f P && sed -i s/1/N/ $_");

    enum Way {
        SMALL_PROJECT,
        KEPT_COPY,
        SESSION
    }

    @TempDir
    Path data;

    @TempDir
    Path folder;

    @TempDir
    Path plain;

    private Random random;

    static Stream<Arguments> usual() {
        var onDocker = Jar.backends().stream()
                .filter(Jar.Kind.DOCKER::equals)
                .map(kind -> Arguments.of(kind, Way.SMALL_PROJECT, true, 7, 4));
        return Stream.concat(natively(1, 16), onDocker);
    }

    static Stream<Arguments> further() {
        return IntStream.range(2, 6).boxed().flatMap(seed -> natively(seed, 60));
    }

    private static Stream<Arguments> natively(int seed, int calls) {
        return Stream.of(Way.values())
                .flatMap(way -> Stream.of(false, true)
                        .map(real -> Arguments.of(
                                Jar.Kind.FORKED,
                                way,
                                real,
                                6 * seed + 2 * List.of(Way.values()).indexOf(way) + (real ? 1 : 0),
                                calls)));
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("further")
    void soDoFurtherSeeds(Jar.Kind kind, Way way, boolean isReal, int seed, int calls) throws Exception {
        callsLeaveWhatAPlainFolderHas(kind, way, isReal, seed, calls);
    }

    @ParameterizedTest
    @MethodSource("usual")
    void callsLeaveWhatAPlainFolderHas(Jar.Kind kind, Way way, boolean isReal, int seed, int calls) throws Exception {
        random = new Random(seed);
        try (var shell = isReal ? new Shell(kind, data, folder) : Shell.stored(kind, data)) {
            var model = new Shell(shell.jar(), plain);
            String start = START + (way == Way.KEPT_COPY ? "; " + Shell.PAD : "");
            model.host(start);
            var _ = isReal ? shell.host(start) : shell.run(start);
            var trees = new ArrayList<>(List.of(model.host(TREE)));
            var runs = new ArrayList<String>();
            for (int call = 0; call < calls; call++) {
                String script = script();
                String expected = model.host("set +e; " + script);
                var reply = call(shell, way, script);
                assertThat(reply.get("stdout").asText().strip()).as(script).isEqualTo(expected);
                assertThat(Shell.warnings(reply)).as(script).isEmpty();
                runs.add(reply.get("run_id").asText());
                trees.add(model.host(TREE));
                assertTree(shell, way, isReal, trees.getLast(), script);
            }
            for (int run = calls - 1; run >= 0; run--) {
                shell.call("run_undo", Map.of("run_id", runs.get(run)));
                assertTree(shell, way, isReal, trees.get(run), "undoing call " + run);
            }
            for (int run = 0; run < calls; run++) {
                shell.call("run_redo", Map.of("run_id", runs.get(run)));
            }
            assertTree(shell, way, isReal, trees.getLast(), "redoing all");
        }
    }

    private static void assertTree(Shell shell, Way way, boolean isReal, String tree, String after) throws Exception {
        assertThat(call(shell, way, TREE).get("stdout").asText().strip())
                .as("the sandbox after %s", after)
                .isEqualTo(tree);
        if (isReal) {
            assertThat(shell.host(TREE)).as("the folder after %s", after).isEqualTo(tree);
        }
    }

    private static JsonNode call(Shell shell, Way way, String script) {
        return way == Way.SESSION
                ? shell.cell("import subprocess; subprocess.run(['bash', '-c', %s]); None"
                        .formatted(Json.MAPPER.valueToTree(script).toString()))
                : shell.run(script);
    }

    private String script() {
        return Stream.generate(this::command)
                .limit(2 + random.nextInt(8))
                .collect(Collectors.joining("; echo $?; ", "exec 2>/dev/null; ", "; echo $?"));
    }

    private String command() {
        return pick(COMMANDS)
                .chars()
                .mapToObj(sign -> sign == 'P'
                        ? path()
                        : sign == 'N' ? "" + (10_000 + random.nextInt(90_000)) : Character.toString(sign))
                .collect(Collectors.joining());
    }

    private String path() {
        return Stream.generate(() -> pick(NAMES))
                .limit(pick(List.of(1, 1, 1, 2, 2, 3)))
                .collect(Collectors.joining("/"));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
