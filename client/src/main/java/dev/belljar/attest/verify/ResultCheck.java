package dev.belljar.attest.verify;

import static dev.belljar.attest.verify.StrictJson.show;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds a result against its receipt. */
public final class ResultCheck {
    /** The fields that a result and its predicate have alike. */
    private static final List<String> SHARED = List.of(
            "run_id",
            "exit_code",
            "timed_out",
            "ended_by",
            "stdout_truncated",
            "stderr_truncated",
            "duration_ms",
            "cpu_ms",
            "peak_memory_bytes",
            "image",
            "backend");

    /** What the record of a run has beside those, and a tool's result has not. */
    private static final List<String> RECORDED = List.of("tool", "language", "network");

    static final Set<String> COVERED = Stream.of(
                    SHARED, RECORDED, List.of("stdout", "stderr", "output", "files", "code", "account"))
            .flatMap(List::stream)
            .collect(Collectors.toUnmodifiableSet());

    /** The one tool whose result has no {@code files}. */
    private static final String ONE_SHOT = "iliad_code_sandbox";

    private final SavedResult result;
    private final Statement statement;

    private ResultCheck(SavedResult result, Statement statement) {
        this.result = result;
        this.statement = statement;
    }

    /** Verifies the receipt's signature. The result itself is proven only once {@link #compare} has found nothing. */
    public static ResultCheck open(SavedResult result, KeySet keys) throws Rejection {
        if (result.isBareEnvelope()) {
            throw new Rejection("This is a receipt without its result, so there is nothing to hold against it. Give the"
                    + " whole result, with its attestation.");
        }
        return new ResultCheck(result, Statement.open(result.envelope(), keys));
    }

    public Statement statement() {
        return statement;
    }

    /** Tells of each difference in a sentence that starts with the field's name. */
    public void compare(Consumer<String> differences) {
        var subjects = statement.subjects();
        compareText("stdout", subjects.get("stdout"), differences);
        compareText("stderr", subjects.get("stderr"), differences);
        String output = statement.field("output_sha256").textValue();
        if (output != null || result.fields().has("output")) {
            compareText("output", output, differences);
        }
        for (String name : SHARED) {
            compareValue(name, result.fields().path(name), statement.field(name), differences);
        }
        if (result.fields().has("files") || !statement.field("tool").asText().equals(ONE_SHOT)) {
            compareFiles(subjects, differences);
        }
        compareRecord(differences);
    }

    /** The fields of the saved document of which the receipt says nothing. */
    public List<String> uncovered() {
        var names = new ArrayList<String>();
        result.fields().fieldNames().forEachRemaining(names::add);
        names.removeIf(name -> COVERED.contains(name) || name.equals(SavedResult.ATTESTATION));
        names.addAll(result.around());
        return names;
    }

    private void compareRecord(Consumer<String> differences) {
        var fields = result.fields();
        for (String name : RECORDED) {
            if (fields.has(name)) {
                compareValue(name, fields.get(name), statement.field(name), differences);
            }
        }
        if (fields.has("account")) {
            compareValue(
                    "account", fields.get("account"), statement.field("chain").path("account"), differences);
        }
        if (fields.has("code")) {
            compareText("code", statement.field("code_sha256").textValue(), differences);
        }
    }

    private void compareText(String name, @Nullable String signed, Consumer<String> differences) {
        var value = result.fields().path(name);
        if (signed == null) {
            differences.accept(name + " differs: the receipt has none.");
        } else if (!value.isTextual()) {
            differences.accept(name + " differs: it is " + show(value) + ", and the receipt has a string's hash.");
        } else if (!UTF_8.newEncoder().canEncode(value.textValue())) {
            // Java would encode it as a question mark, and so find the hash of another text.
            differences.accept(name + " differs: it has half of a surrogate pair, which no run returns.");
        } else {
            String actual = Format.sha256(value.textValue().getBytes(UTF_8));
            if (!actual.equals(signed)) {
                differences.accept(
                        name + " differs: its SHA-256 is " + actual + ", and the receipt has " + signed + ".");
            }
        }
    }

    private void compareFiles(Map<String, String> subjects, Consumer<String> differences) {
        var files = result.fields().path("files");
        if (!files.isArray()) {
            differences.accept("files differs: it is " + show(files) + ", and the receipt has a list.");
            return;
        }
        var listed = new LinkedHashMap<String, JsonNode>();
        for (var file : files) {
            String path = file.path("path").textValue();
            if (path == null) {
                differences.accept("files has an entry without a path: " + show(file) + ".");
            } else if (listed.put(path, file) != null) {
                differences.accept("files lists " + show(path) + " more than once.");
            }
        }
        statement.eachFile(entry -> {
            String path = entry.path("path").asText();
            var signed = ((ObjectNode) entry).put("sha256", subjects.get(Format.FILE_SUBJECT + path));
            var file = listed.remove(path);
            if (file == null) {
                differences.accept("files lacks " + show(path) + ", which the receipt has as "
                        + signed.path("change").asText() + ".");
                return;
            }
            var names = new TreeSet<String>();
            signed.fieldNames().forEachRemaining(names::add);
            file.fieldNames().forEachRemaining(names::add);
            for (String name : names) {
                if (!same(file.path(name), signed.path(name))) {
                    compareValue(
                            "files: " + show(name) + " of " + show(path),
                            file.path(name),
                            signed.path(name),
                            differences);
                }
            }
        });
        listed.keySet().forEach(path -> differences.accept("files has " + show(path) + ", and the receipt does not."));
    }

    private static void compareValue(String name, JsonNode actual, JsonNode signed, Consumer<String> differences) {
        if (!same(actual, signed)) {
            differences.accept(name + " differs: it is " + show(actual) + ", and "
                    + (signed.isMissingNode() ? "the receipt has none." : "the receipt has " + show(signed) + "."));
        }
    }

    /** A tree that was never text may hold a small whole number as a long. */
    private static boolean same(JsonNode actual, JsonNode signed) {
        if (actual.isIntegralNumber() && signed.isIntegralNumber()) {
            return actual.bigIntegerValue().equals(signed.bigIntegerValue());
        }
        return !signed.isMissingNode() && actual.equals(signed);
    }
}
