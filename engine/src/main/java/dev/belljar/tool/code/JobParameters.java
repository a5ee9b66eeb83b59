package dev.belljar.tool.code;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Json;
import dev.belljar.grading.Compare;
import dev.belljar.grading.JobReader;
import dev.belljar.grading.Submission;
import dev.belljar.grading.Tolerance;
import dev.belljar.sandbox.Language;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.FileTable;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.SourceText;
import dev.belljar.tool.api.TestDataLimits;
import dev.belljar.workspace.path.ProjectPath;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/** The fields of a batch's job. They are read as a tool's arguments are, and within the same limits. */
public final class JobParameters implements JobReader {
    private static final int MAX_ID_LENGTH = 1024;
    private static final int MAX_CASES = 10_000;
    private static final Duration LEAST_CPU = Duration.ofMillis(10);

    /** A job that names only its CPU time gets this many times as long by the clock, for when the cores are shared. */
    private static final int CLOCK_FOR_CPU = 3;

    /** The bytes that a program may print for each character that is expected, beyond the usual limit. */
    private static final long ROOM_FOR_ANSWER = 4;

    private static final Pattern NUMBER =
            Pattern.compile("(\\d{1,40}(\\.\\d{0,40})?|\\.\\d{1,40})([eE][-+]?\\d{1,3})?");

    /** Where the code, its tests and their input lie. */
    private static final Pattern RESERVED = Pattern.compile("\\.(main|test)\\.(py|m?js|sh|in)(/.*)?", Pattern.DOTALL);

    private static final Parameter<JsonNode> ID =
            structure("id", JobParameters::readId).asRequired();
    private static final Parameter<Language> LANGUAGE = Parameter.choice(
                    "language", List.of("python", "node", "bash"), "", Language::named)
            .asRequired();
    private static final Parameter<Compare> COMPARE = Parameter.choice(
            "compare", Arrays.stream(Compare.values()).map(Compare::wireName).toList(), "", Compare::named);
    private static final Parameter<Tolerance> TOLERANCE = structure("tolerance", JobParameters::readTolerance);
    private static final Parameter<String> FILE = Parameter.text("files", ByteSize.mebibytes(256), "");
    private static final Parameter<Map<String, String>> FILES = structure("files", JobParameters::readFiles);

    private final CallLimits limits;
    private final TestDataLimits data;
    private final Parameter<String> code;
    private final Parameter<String> testCode;
    private final Parameter<String> stdin;
    private final Parameter<String> expected;
    private final Parameter<List<Submission.Case>> cases = structure("cases", this::readCases);
    private final Parameter<Duration> timeout;
    private final Parameter<Duration> cpu;
    private final Parameter<Long> memory;

    public JobParameters(CallLimits limits, TestDataLimits data) {
        this.limits = limits;
        this.data = data;
        this.code = Parameter.text("code", limits.code(), "").asRequired();
        this.testCode = Parameter.text("test_code", limits.code(), "");
        this.stdin = Parameter.text("stdin", data.stdin(), "", "The operator can raise --max-stdin.");
        this.expected = Parameter.text(
                "expected_stdout",
                data.output(),
                "",
                "No program may print so much, unless the operator raises --max-output.");
        this.timeout = Parameter.seconds("timeout_seconds", limits.defaultTimeout(), limits.maxTimeout(), "")
                .alias("timeout");
        this.cpu = Parameter.seconds("cpu_seconds", LEAST_CPU, limits.maxTimeout(), limits.maxTimeout(), "");
        this.memory = Parameter.integer("memory_mb", CallLimits.LEAST_MEBIBYTES, limits.mostMebibytes(), "");
    }

    @Override
    public Submission read(JsonNode job) {
        var given = Arguments.check(
                List.of(ID, LANGUAGE, code, FILES, testCode, cases, COMPARE, TOLERANCE, timeout, cpu, memory), job);
        var language = given.get(LANGUAGE);
        var compare = given.find(COMPARE).orElse(Compare.TRIMMED);
        if (given.find(TOLERANCE).isPresent() && compare != Compare.TOKENS) {
            throw Parameter.invalid(TOLERANCE.name(), "needs compare to be tokens");
        }
        var runs = given.find(cases).orElse(List.of());
        // A table's empty column. Without an output to match, it is a job whose tests check nothing.
        boolean expectsOutput =
                runs.stream().anyMatch(each -> each.expectedStdout().isPresent());
        return new Submission(
                limits.oneShotProfile(language),
                SourceText.tidy(code.name(), language, given.get(code)),
                given.find(FILES).orElse(Map.of()),
                given.find(testCode)
                        .filter(tests -> !(tests.isBlank() && expectsOutput))
                        .map(tests -> SourceText.tidy(testCode.name(), language, tests)),
                runs,
                compare,
                given.find(TOLERANCE),
                given.find(timeout).orElseGet(() -> usualTimeout(given.find(cpu).orElse(Duration.ZERO))),
                given.find(cpu),
                given.find(memory).map(ByteSize::mebibytes),
                limits.output());
    }

    @Override
    public Optional<JsonNode> id(JsonNode job) {
        return Optional.of(job.path(ID.name())).filter(JobParameters::isId);
    }

    private Duration usualTimeout(Duration cpuLimit) {
        var wanted = Collections.max(List.of(limits.defaultTimeout(), cpuLimit.multipliedBy(CLOCK_FOR_CPU)));
        return Collections.min(List.of(wanted, limits.maxTimeout()));
    }

    /** A flood is stopped early, and a long answer has room for other white space and more digits. */
    private ByteSize outputLimit(Optional<String> expectedStdout) {
        long wanted = limits.output().bytes()
                + ROOM_FOR_ANSWER * expectedStdout.map(String::length).orElse(0);
        return new ByteSize(Math.min(wanted, data.output().bytes()));
    }

    private static Tolerance readTolerance(String name, JsonNode value) {
        if (!NUMBER.matcher(value.asText().strip()).matches()) {
            throw Parameter.invalid(name, "must be a number that is not negative, such as 1e-6");
        }
        return new Tolerance(new BigDecimal(value.asText().strip()));
    }

    private static boolean isId(JsonNode value) {
        boolean isFinite = value.isIntegralNumber() || (value.isNumber() && Double.isFinite(value.asDouble()));
        return (value.isTextual() || isFinite) && value.asText().length() <= MAX_ID_LENGTH;
    }

    private static JsonNode readId(String name, JsonNode value) {
        if (!isId(value)) {
            throw Parameter.invalid(name, "must be a number, or a string of at most " + MAX_ID_LENGTH + " characters");
        }
        return value;
    }

    private List<Submission.Case> readCases(String name, JsonNode value) {
        if (!value.isArray() || !value.valueStream().allMatch(JsonNode::isObject)) {
            throw Parameter.invalid(name, "must be a list of objects, each with stdin and expected_stdout");
        }
        requireAtMost(name, value, MAX_CASES);
        var all = new ArrayList<Submission.Case>();
        for (var each : value) {
            try {
                var given = Arguments.check(List.of(stdin, expected), each);
                all.add(new Submission.Case(
                        given.find(stdin).orElse(""), given.find(expected), outputLimit(given.find(expected))));
            } catch (BelljarException e) {
                throw new BelljarException(e.code(), "In cases, number " + (all.size() + 1) + ": " + e.getMessage(), e);
            }
        }
        return all;
    }

    private static Map<String, String> readFiles(String name, JsonNode value) {
        if (!value.isObject() || !value.valueStream().allMatch(JsonNode::isTextual)) {
            throw Parameter.invalid(name, "must be an object that gives each path its text");
        }
        return FileTable.read(
                name,
                value,
                path -> readPath(name, path),
                (_, text) -> FILE.reader().apply(name, text));
    }

    private static String readPath(String name, String given) {
        String path;
        try {
            path = ProjectPath.parse(given).toString();
        } catch (BelljarException e) {
            String problem = e.getMessage().replace("the project", "the working directory");
            throw new BelljarException(e.code(), "The argument " + name + " was refused. " + problem, e);
        }
        if (RESERVED.matcher(path).matches()) {
            throw Parameter.invalid(name, "cannot have " + Arguments.quote(path) + ", where the job's own code goes");
        }
        return path;
    }

    private static void requireAtMost(String name, JsonNode items, int most) {
        if (items.size() > most) {
            throw Parameter.tooLarge(name, items.size() + " items", most, "Send fewer.");
        }
    }

    /** A job's schema is in the OpenAPI document, so its fields have none here, and no descriptions. */
    private static <T> Parameter<T> structure(String name, BiFunction<String, JsonNode, T> reader) {
        return new Parameter<>(name, List.of(), false, Json.object(), reader);
    }
}
