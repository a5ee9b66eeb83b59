package dev.belljar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;

/** The README, the changelog and docs/, in a checkout or a release. */
public final class Manual {
    private static final Pattern LINK = Pattern.compile("]\\(([^):#]*)(?:#([^)]*))?\\)");

    private Manual() {}

    public static void assertLinksHold(Path root) throws IOException {
        var softly = new SoftAssertions();
        try (var docs = Files.list(root.resolve("docs"))) {
            for (var page : Stream.concat(Stream.of(root.resolve("README.md"), root.resolve("CHANGELOG.md")), docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                for (var link : LINK.matcher(Files.readString(page)).results().toList()) {
                    var target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                    softly.assertThat(target).as("A link in %s", page).exists();
                    if (link.group(2) != null && Files.exists(target)) {
                        softly.assertThat(anchors(target))
                                .as("A link in %s", page)
                                .contains(link.group(2));
                    }
                }
            }
        }
        softly.assertAll();
    }

    /** Compares a generated part of a page with the text. If REWRITE_DOCS is set, it writes the text there instead. */
    public static void assertGenerated(String page, String part, String text) throws IOException {
        var file = Cli.ROOT.resolve("docs", page);
        String content = Files.readString(file);
        String mark = "<!-- generated: " + part + " -->\n";
        assertThat(content).contains(mark);
        int start = content.indexOf(mark) + mark.length();
        int end = content.indexOf("<!-- end -->", start);
        String expected = "\n" + text.strip() + "\n\n";
        if (System.getenv("REWRITE_DOCS") != null) {
            Files.writeString(file, content.substring(0, start) + expected + content.substring(end));
        } else {
            assertThat(content.substring(start, end))
                    .as("The %s in docs/%s. To update them, run this test with REWRITE_DOCS=1", part, page)
                    .isEqualTo(expected);
        }
    }

    /** Plain text, with the characters escaped that Markdown would act on. */
    public static String escape(String text) {
        return text.replaceAll("[*|<]", "\\\\$0");
    }

    private static List<String> anchors(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.matches("#+ .*"))
                .map(line -> line.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .strip()
                        .replace(' ', '-'))
                .toList();
    }
}
