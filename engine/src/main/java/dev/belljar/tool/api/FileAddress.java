package dev.belljar.tool.api;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.workspace.path.ProjectPath;
import java.net.URLConnection;
import java.util.Optional;
import java.util.regex.Pattern;

/** Names a file among one caller's projects: in the raw routes, and as an MCP resource. */
public record FileAddress(String project, ProjectPath path, Optional<Integer> version) {
    private static final Pattern FORM =
            Pattern.compile("projects/([^/?#]*)/files/([^?#]*)(?:\\?(.*))?", Pattern.DOTALL);
    private static final Pattern VERSION = Pattern.compile("version=([1-9]\\d{0,8})");

    /** Reads what {@link #encoded} writes. Each name is decoded once, and only after the parts have been told apart. */
    public static FileAddress parse(String encoded) {
        var parts = FORM.matcher(encoded);
        if (!parts.matches()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "A file's address is projects/PROJECT/files/PATH, percent-encoded, not " + Arguments.quote(encoded)
                            + ".");
        }
        return new FileAddress(
                PercentCoding.decode(parts.group(1)),
                ProjectPath.parse(PercentCoding.decode(parts.group(2))),
                Optional.ofNullable(parts.group(3))
                        .filter(query -> !query.isEmpty())
                        .map(FileAddress::version));
    }

    public String encoded() {
        return "projects/" + PercentCoding.encode(project) + "/files/" + PercentCoding.encodePath(path.toString())
                + version.map(number -> "?version=" + number).orElse("");
    }

    /** Going by the name alone. */
    public Optional<String> mimeType() {
        String name = path.name();
        // The JDK takes the name for a URL, and would cut it at a # or a ?.
        return Optional.ofNullable(
                URLConnection.guessContentTypeFromName(name.substring(Math.max(0, name.lastIndexOf('.')))));
    }

    private static int version(String query) {
        var version = VERSION.matcher(query);
        if (!version.matches()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The only query is version=N, with N from 1, not " + Arguments.quote(query)
                            + ". Write a question mark in a name as %3F.");
        }
        return Integer.parseInt(version.group(1));
    }
}
