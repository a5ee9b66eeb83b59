package dev.belljar.cli.serve;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;

/**
 * Belljar's entry in a host's settings.
 *
 * @param patience how long the host should wait for a call
 */
record McpEntry(String command, List<String> arguments, SortedMap<String, String> variables, Duration patience) {
    String in(McpHost.Form form) {
        return form == McpHost.Form.TOML ? toml(form) : json(form);
    }

    private String json(McpHost.Form form) {
        var fields = new ArrayList<String>();
        if (form.namesTransport) {
            fields.add("\"type\": \"stdio\"");
        }
        fields.add("\"command\": " + quote(command));
        fields.add("\"args\": " + argumentList());
        if (form == McpHost.Form.CONTEXT_SERVERS) {
            fields.add("\"timeout\": " + patience.toSeconds());
        }
        if (!variables.isEmpty()) {
            fields.add("\"env\": " + variableTable(": "));
        }
        return """
                {
                  "%s": {
                    "belljar": {
                      %s
                    }
                  }
                }""".formatted(form.table, String.join(",\n      ", fields));
    }

    private String toml(McpHost.Form form) {
        return """
                [%s.belljar]
                command = %s
                args = %s
                tool_timeout_sec = %d""".formatted(form.table, quote(command), argumentList(), patience.toSeconds())
                + (variables.isEmpty() ? "" : "\nenv = " + variableTable(" = "));
    }

    private String argumentList() {
        return arguments.stream().map(McpEntry::quote).collect(joining(", ", "[", "]"));
    }

    private String variableTable(String separator) {
        return variables.entrySet().stream()
                .map(variable -> quote(variable.getKey()) + separator + quote(variable.getValue()))
                .collect(joining(", ", "{ ", " }"));
    }

    /** A string of JSON and of TOML alike, with nothing that a terminal would obey. */
    private static String quote(String text) {
        return text.chars()
                .mapToObj(each -> {
                    if (each == '"' || each == '\\') {
                        return "\\" + (char) each;
                    }
                    return Character.isISOControl(each) ? "\\u%04x".formatted(each) : String.valueOf((char) each);
                })
                .collect(joining("", "\"", "\""));
    }
}
