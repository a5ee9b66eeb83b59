package dev.belljar.sandboxfusion;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Json;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.FileTable;
import dev.belljar.tool.api.Parameter;
import dev.belljar.workspace.path.ProjectPath;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Files as SandboxFusion's callers name and send them. */
final class RunCodeFiles {
    private static final String NAME = "files";
    private static final String WORKDIR = "/tmp/";
    private static final Pattern PROGRAM = Pattern.compile("\\.main\\.(py|js|sh|cpp)(/.*)?", Pattern.DOTALL);
    private static final Pattern WHITE_SPACE = Pattern.compile("\\s");

    private RunCodeFiles() {}

    static Parameter<Map<String, byte[]>> parameter() {
        var schema = Json.object()
                .put("type", "object")
                .put("description", "Files for the working directory: Base64 by path. A null is left out.")
                .put("maxProperties", FileTable.MOST);
        schema.putObject("additionalProperties").putArray("type").add("string").add("null");
        return new Parameter<>(NAME, List.of(), false, schema, (_, value) -> read(value));
    }

    /** Empty unless the name is that of a file in the working directory. */
    static Optional<String> path(String name) {
        String relative = name.startsWith(WORKDIR) ? name.substring(WORKDIR.length()) : name;
        try {
            return relative.startsWith("/")
                    ? Optional.empty()
                    : Optional.of(ProjectPath.parse(relative).toString());
        } catch (BelljarException e) {
            return Optional.empty();
        }
    }

    /** The files that were found, by the names that were asked for. */
    static Map<String, byte[]> named(List<String> names, Map<String, byte[]> found) {
        var files = new LinkedHashMap<String, byte[]>();
        for (String name : names) {
            byte[] content = found.get(path(name).orElse(""));
            if (content != null) {
                files.put(name, content);
            }
        }
        return files;
    }

    /** Else the compiler would replace the caller's file, or fail at a folder as if the code were wrong. */
    static void requireFree(Map<String, byte[]> files, String binary) {
        for (String path : files.keySet()) {
            if (path.equals(binary) || path.startsWith(binary + "/")) {
                throw refusal(path, "is in the way of the compiled program, " + Arguments.quote(binary));
            }
        }
    }

    private static Map<String, byte[]> read(JsonNode value) {
        if (!value.isObject()) {
            throw Parameter.invalid(NAME, "must be an object that has each file's Base64 under its path");
        }
        return FileTable.read(NAME, value, RunCodeFiles::checked, RunCodeFiles::decoded);
    }

    private static String checked(String name) {
        String path = path(name)
                .orElseThrow(() -> refusal(
                        name,
                        "is no path of a file in the working directory. Give a relative one, such as data/a.csv"));
        if (PROGRAM.matcher(path).matches()) {
            throw refusal(name, "is kept for the program itself");
        }
        return path;
    }

    private static byte[] decoded(String name, JsonNode content) {
        if (!content.isTextual()) {
            throw refusal(name, "must have a string of Base64");
        }
        try {
            return Base64.getDecoder()
                    .decode(WHITE_SPACE.matcher(content.asText()).replaceAll(""));
        } catch (IllegalArgumentException e) {
            throw refusal(name, "is not valid Base64");
        }
    }

    private static BelljarException refusal(String name, String problem) {
        return Parameter.invalid(NAME, "has " + Arguments.quote(name) + ", which " + problem);
    }
}
