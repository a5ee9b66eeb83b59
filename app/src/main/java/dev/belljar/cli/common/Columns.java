package dev.belljar.cli.common;

import dev.belljar.core.Json;
import dev.belljar.core.Text;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints a listing for people or for programs. Each method returns the command's exit code. */
public final class Columns {
    private Columns() {}

    public static int print(List<String> headings, List<List<String>> rows) {
        var lines = Stream.concat(Stream.of(headings), rows.stream())
                .map(row -> row.stream().map(Text::visible).toList())
                .toList();
        String format = IntStream.range(0, headings.size())
                .map(column -> lines.stream()
                        .mapToInt(line -> line.get(column).length())
                        .max()
                        .orElseThrow())
                .mapToObj(width -> "%-" + width + "s")
                .collect(Collectors.joining("  "));
        lines.forEach(
                line -> System.out.println(format.formatted(line.toArray()).stripTrailing()));
        return exitCode();
    }

    public static int printJson(Object value) {
        // The escapes for a terminal are also those of JSON.
        System.out.println(Text.visible(Json.MAPPER.valueToTree(value).toString()));
        return exitCode();
    }

    private static int exitCode() {
        return System.out.checkError() ? Diagnostics.BROKEN_PIPE : 0;
    }
}
