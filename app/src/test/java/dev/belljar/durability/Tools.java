package dev.belljar.durability;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The tools of one project, by whichever way in. */
@FunctionalInterface
interface Tools {
    /** The structured result, or the refusal with its field {@code error}. */
    JsonNode attempt(String tool, Map<String, ?> arguments);

    /** A refusal fails the test. */
    default JsonNode call(String tool, Map<String, ?> arguments) {
        var answer = attempt(tool, arguments);
        if (answer.has("error")) {
            throw new AssertionError(tool + " " + arguments + " was refused: " + answer);
        }
        return answer;
    }

    default Tools in(String project) {
        return (tool, arguments) -> {
            var all = new HashMap<String, Object>(arguments);
            all.put("project", project);
            return attempt(tool, all);
        };
    }

    default JsonNode write(String path, String content) {
        return call("file_write", Map.of("path", path, "content", content));
    }

    default String read(String path) {
        return call("file_read", Map.of("path", path)).get("content").asText();
    }

    default String read(String path, int version) {
        return call("file_read", Map.of("path", path, "version", version))
                .get("content")
                .asText();
    }

    /** Empty for a file that never was. */
    default List<JsonNode> versions(String path) {
        var answer = attempt("file_versions", Map.of("path", path));
        if (answer.has("error") && !answer.at("/error/code").asText().matches("not_found|conflict")) {
            throw new AssertionError("The versions of " + path + " were refused: " + answer);
        }
        return answer.path("versions").valueStream().toList();
    }

    /** The SHA-256 of each current file, by path. */
    default Map<String, String> list() {
        var files = new HashMap<String, String>();
        call("file_list", Map.of())
                .get("files")
                .forEach(file ->
                        files.put(file.get("path").asText(), file.get("sha256").asText()));
        return files;
    }

    default JsonNode attemptBash(String code) {
        return attempt("code_execute", Map.of("language", "bash", "code", code));
    }
}
