package dev.belljar.testgen;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.run.RunResult;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Reads what the search printed. The code under test ran in the same sandbox, so any of it may be that code's work. */
final class SearchReply {
    private static final int MAX_TESTS = 100_000;
    private static final int MAX_WARNINGS = 100;
    private static final int MAX_SENTENCE = 1000;
    private static final int WARNINGS_IN_REFUSAL = 5;

    private SearchReply() {}

    /** The tests, with {@code earlier} and the run's own warnings ahead of the search's. */
    static GeneratedTests read(RunResult run, List<String> earlier) {
        requireWhole(run);
        var reply = parse(run.stdout());
        var all = new ArrayList<>(earlier);
        all.addAll(run.warnings());
        if (reply.has("error")) {
            throw refusal(reply.path("error"), run, all);
        }
        var code = reply.path("test_code");
        var tests = reply.path("tests");
        var warnings = reply.path("warnings");
        require(code.isTextual() && code.asText().codePoints().allMatch(SearchReply::fitsInSource), "test_code");
        require(tests.isInt() && tests.asInt() >= 0 && tests.asInt() <= MAX_TESTS, "tests");
        double coverage = share(reply, "branch_coverage");
        double score = share(reply, "mutation_score");
        require(warnings.isArray() && warnings.valueStream().allMatch(JsonNode::isTextual), "warnings");

        warnings.valueStream().limit(MAX_WARNINGS).map(SearchReply::sentence).forEach(all::add);
        if (warnings.size() > MAX_WARNINGS) {
            all.add((warnings.size() - MAX_WARNINGS) + " more warnings were left out.");
        }
        return new GeneratedTests(code.asText(), tests.asInt(), coverage, score, List.copyOf(all), run.runId());
    }

    static BelljarException cancelled() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "The call was cancelled, so there are no tests.");
    }

    private static void requireWhole(RunResult run) {
        switch (run.endedBy()) {
            case CANCEL -> throw cancelled();
            case TIMEOUT ->
                throw new BelljarException(
                        ErrorCode.TOO_LARGE,
                        "The sandbox was killed at the time limit, after " + run.durationMs()
                                + " ms, so there are no tests. Allow a longer timeout, or name one function.");
            case MEMORY ->
                throw new BelljarException(
                        ErrorCode.TOO_LARGE,
                        "The sandbox ran out of memory, so there are no tests. Name one function, or have"
                                + " project-memory raised. " + String.join(" ", run.warnings()));
            case SIGNAL ->
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "Signal " + (run.exitCode() - 128) + " ended the search, so there are no tests."
                                + " The code under test may have sent it. Name a function that sends none.");
            case EXIT -> {}
        }
        if (run.exitCode() != 0) {
            String last =
                    run.stderr().strip().lines().reduce((_, later) -> later).orElse("");
            throw new BelljarException(
                    ErrorCode.INTERNAL,
                    "The search failed with exit code " + run.exitCode() + ": " + Text.quote(last) + ". The run is "
                            + run.runId() + ".");
        }
        if (run.stdoutTruncated()) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "The tests are over " + SearchProgram.MAX_REPLY + ". Name one function, or ask for fewer.");
        }
    }

    private static JsonNode parse(String stdout) {
        try {
            return Json.MAPPER.readTree(stdout);
        } catch (JsonProcessingException e) {
            throw garbled("JSON");
        }
    }

    /** A warning may be why an import failed: a file was not mirrored, or memory ran out. */
    private static BelljarException refusal(JsonNode error, RunResult run, List<String> warnings) {
        require(error.path("message").isTextual(), "error");
        String message = sentence(error.path("message"));
        String context = warnings.stream()
                .limit(WARNINGS_IN_REFUSAL)
                .map(each -> " " + each)
                .collect(Collectors.joining());
        return switch (error.path("code").asText()) {
            case "invalid_argument" ->
                new BelljarException(ErrorCode.INVALID_ARGUMENT, message + Remedies.forImport(message, run) + context);
            case "not_found" -> new BelljarException(ErrorCode.NOT_FOUND, message + context);
            case "no_pytest" -> Remedies.noPytest(run);
            default -> garbled("error");
        };
    }

    private static double share(JsonNode reply, String name) {
        var value = reply.path(name);
        require(value.isNumber() && value.asDouble() >= 0 && value.asDouble() <= 1, name);
        return value.asDouble();
    }

    private static String sentence(JsonNode value) {
        String text = value.asText();
        return Text.visible(text.length() <= MAX_SENTENCE ? text : text.substring(0, MAX_SENTENCE) + "...");
    }

    /** Python reads neither a NUL nor half a surrogate pair from a file. */
    private static boolean fitsInSource(int character) {
        return character != 0 && Character.getType(character) != Character.SURROGATE;
    }

    private static void require(boolean valid, String part) {
        if (!valid) {
            throw garbled(part);
        }
    }

    private static BelljarException garbled(String part) {
        return new BelljarException(
                ErrorCode.INTERNAL,
                "The search's reply has no valid " + part + ". The code under test may have interfered with it.");
    }
}
