package dev.belljar.durability;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Sha256;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random calls, after each of which a project must be as {@link Model} has it. */
@Tag("long")
class ModelTest {
    private static final int STEPS = 200;

    /** Few, so that they meet: three of the contents have one size. PlainFolderTest has folders and links. */
    private static final List<String> PATHS = List.of("a", "b", "c d", "d/x", "d/y");

    private static final List<String> CONTENTS = List.of("one", "two", "six", "", "longer");

    private final List<String> steps = new ArrayList<>();
    private final List<String> runs = new ArrayList<>();
    private final Set<String> seen = new HashSet<>();

    @TempDir
    private Path data;

    @TempDir
    private Path folder;

    private Random random;
    private Model model;
    private Tools tools;

    @ParameterizedTest
    @Tag("slow")
    @CsvSource({"STORED,2", "FOLDER,4"})
    void furtherSeedsAgreeToo(Home home, long seed) throws IOException {
        randomCallsAgreeWithTheModel(home, seed);
    }

    @ParameterizedTest
    @CsvSource({"STORED,1", "FOLDER,3"})
    void randomCallsAgreeWithTheModel(Home home, long seed) throws IOException {
        random = new Random(seed);
        model = new Model();
        try (var engine = new Engine(data, folder)) {
            tools = engine.in(home.project);
            for (int step = 0; step < STEPS; step++) {
                while (home == Home.FOLDER && random.nextInt(4) == 0) {
                    editOutside(pick(PATHS), pick(CONTENTS));
                }
                takeStep(engine);
                compare(home);
            }
        } catch (AssertionError e) {
            throw new AssertionError("After these steps:\n" + String.join("\n", steps) + "\n" + e.getMessage(), e);
        }
        for (String tool : List.of("file_delete", "file_version_restore", "run_undo")) {
            assertThat(seen).as("what the seed leads to").contains(tool + " done", tool + " refused");
        }
        assertThat(seen).contains("run removed", "pruned");
    }

    private void takeStep(Engine engine) {
        int choice = random.nextInt(20);
        if (choice == 0) {
            int keep = 1 + random.nextInt(3);
            steps.add("prune to " + keep);
            long gone = engine.prune(keep);
            // The folder's versions go too.
            assertThat(gone).isGreaterThanOrEqualTo(model.prune(keep));
            note(gone > 0, "pruned");
        }
        String path = pick(PATHS);
        var known = model.history(path);
        switch (choice) {
            case 0 -> {}
            case 1, 2, 3 -> write(path, pick(CONTENTS));
            case 4, 5, 6 -> delete(path);
            case 7, 8, 9 -> restore(path, known.isEmpty() ? 99 : pick(known).number() - random.nextInt(2));
            case 10, 11, 12, 13 -> undo();
            default -> run();
        }
    }

    private void write(String path, String content) {
        if (expect(true, "file_write", Map.of("path", path, "content", content))) {
            model.put(path, content, null);
        }
    }

    private void delete(String path) {
        if (expect(model.files.containsKey(path), "file_delete", Map.of("path", path))) {
            model.put(path, null, null);
        }
    }

    private void restore(String path, int number) {
        var content = model.version(path, number).map(Model.Version::content);
        if (expect(content.isPresent(), "file_version_restore", Map.of("path", path, "version", number))) {
            model.put(path, content.orElseThrow(), null);
        }
    }

    private void undo() {
        if (!runs.isEmpty()) {
            String run = random.nextBoolean() ? runs.getLast() : pick(runs);
            expect(model.undo(run), "run_undo", Map.of("run_id", run));
        }
    }

    private void run() {
        boolean blind = random.nextInt(5) == 0;
        Map<String, String> given = blind ? Map.of() : new TreeMap<>(model.files);
        var left = new TreeMap<>(given);
        var code = new StringBuilder();
        for (int count = 1 + random.nextInt(4); count > 0; count--) {
            code.append(edit(left, pick(PATHS), pick(CONTENTS)));
        }
        int exitCode = random.nextInt(4) == 0 ? 3 : 0;
        code.append("exit ").append(exitCode);
        var removed =
                given.keySet().stream().filter(path -> !left.containsKey(path)).toList();
        left.entrySet().removeAll(given.entrySet());
        left.entrySet().removeAll(model.files.entrySet());
        removed.forEach(path -> left.put(path, null));
        note(!removed.isEmpty(), "run removed");

        var arguments = Map.of("language", "bash", "code", code, "input_files", blind ? List.of() : List.of("."));
        steps.add("code_execute " + arguments);
        var result = tools.call("code_execute", arguments);
        assertThat(result.get("exit_code").asInt()).isEqualTo(exitCode);
        assertThat(result.get("files").findValuesAsText("path")).containsExactlyInAnyOrderElementsOf(left.keySet());
        String run = result.get("run_id").asText();
        left.forEach((path, content) -> model.put(path, content, run));
        if (!left.isEmpty()) {
            runs.add(run);
        }
    }

    /** Removes or writes a file. Returns the commands for that. */
    private String edit(Map<String, String> files, String path, String content) {
        files.remove(path);
        String clear = "rm -f '%s'; ".formatted(path);
        if (random.nextInt(5) == 0) {
            return clear;
        }
        files.put(path, content);
        return clear + (path.startsWith("d/") ? "mkdir -p d; " : "") + "printf '%s' > '%s'; ".formatted(content, path);
    }

    private void editOutside(String path, String content) throws IOException {
        String commands = edit(model.files, path, content);
        steps.add("outside: " + commands);
        new ProcessBuilder("sh", "-c", commands)
                .directory(folder.toFile())
                .inheritIO()
                .start()
                .onExit()
                .join();
    }

    private boolean expect(boolean possible, String tool, Map<String, ?> arguments) {
        steps.add(tool + " " + arguments);
        var answer = tools.attempt(tool, arguments);
        assertThat(answer.at("/error/code").asText())
                .as(answer::toString)
                .matches(possible ? "" : "conflict|not_found|invalid_argument");
        seen.add(tool + (possible ? " done" : " refused"));
        return possible;
    }

    private void compare(Home home) throws IOException {
        if (home == Home.FOLDER) {
            assertThat(Home.filesIn(folder)).isEqualTo(model.files);
        }
        assertThat(tools.list())
                .isEqualTo(model.files.keySet().stream()
                        .collect(Collectors.toMap(path -> path, path -> Sha256.of(model.files.get(path)))));
        for (String path : PATHS) {
            model.notice(path);
            assertThat(tools.versions(path).stream().map(version -> asModel(path, version)))
                    .as(path)
                    .containsExactlyElementsOf(model.history(path));
        }
    }

    private Model.Version asModel(String path, JsonNode version) {
        int number = version.get("version").asInt();
        String content = version.get("deleted").asBoolean() ? null : tools.read(path, number);
        return new Model.Version(number, content, version.get("run_id").textValue());
    }

    private void note(boolean happened, String what) {
        if (happened) {
            seen.add(what);
        }
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
