package dev.belljar.grading;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Grades a batch on a test's engine, and gives the results as they are sent, in the order of their lines. */
final class Batches {
    private Batches() {}

    static ObjectNode job(String id, String language, String code) {
        return Json.object().put("id", id).put("language", language).put("code", code);
    }

    static BatchRequest request(boolean includesOutput, boolean recordsText) {
        return new BatchRequest(Caller.LOCAL, 4, includesOutput, recordsText, new Cancellation());
    }

    static List<JsonNode> grade(Jar jar, Object... lines) throws IOException {
        return grade(jar, request(true, false), lines);
    }

    static List<JsonNode> grade(Jar jar, BatchRequest request, Object... lines) throws IOException {
        var grader = jar.engine().grader();
        String text = Stream.of(lines).map(Object::toString).collect(Collectors.joining("\n"));
        var results = new ArrayList<JsonNode>();
        try (var jobs = grader.spool()) {
            jobs.fill(new ByteArrayInputStream(text.getBytes(UTF_8)), request.cancellation());
            grader.grade(jobs, _ -> true, request, result -> results.add(Json.parse(Json.bytes(result), "A result")));
        }
        results.sort(Comparator.comparingLong(result -> result.path("line").asLong()));
        return results;
    }
}
