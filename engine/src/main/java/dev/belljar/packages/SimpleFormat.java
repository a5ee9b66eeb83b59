package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URI;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jsoup.nodes.Element;
import org.jsoup.nodes.Entities;
import org.jsoup.parser.Parser;
import org.jsoup.parser.StreamParser;

/** Python's simple repository, in the HTML that every index has. The pages of several indexes can be laid end to end. */
final class SimpleFormat implements IndexFormat {
    /** Archives alone, since a page may also link to whatever else the index's login opens. */
    private static final Pattern FILE = Pattern.compile(
            "(?=.*\\.(?i:whl|zip|egg|tar|tgz|tbz|txz|tlz|tar\\.(?:gz|bz2|xz|lz|lzma|zst))$)" + PackagePath.FILE);

    private static final List<String> KEPT = List.of("data-requires-python", "data-yanked", "data-upload-time");
    private static final String METADATA = "data-core-metadata";
    private static final String OLD_METADATA = "data-dist-info-metadata";

    @Override
    public String pathOf(String name) {
        return name + "/";
    }

    @Override
    public List<String> types() {
        return List.of("text/html");
    }

    @Override
    public boolean isFrom(int source, String file) {
        return file.startsWith(source + "/");
    }

    @Override
    public void rewrite(String name, int source, URI address, InputStream upstream, Writer page, Writer links)
            throws IOException {
        page.write("<!DOCTYPE html>\n");
        try (var parser = new StreamParser(Parser.htmlParser())) {
            parser.parse(new InputStreamReader(upstream, UTF_8), address.toString());
            for (Element element; (element = parser.selectNext("a, br")) != null; element.remove()) {
                if (element.hasAttr("href")) {
                    copy(element, PackagePath.SIMPLE + name + "/", source, page, links);
                }
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static void copy(Element anchor, String folder, int source, Writer page, Writer links) throws IOException {
        String[] parts = anchor.absUrl("href").split("#", 2);
        String path = parts[0].split("\\?", 2)[0];
        String file = path.substring(path.lastIndexOf('/') + 1)
                .replaceAll("%2[bB]", "+")
                .replace("%21", "!");
        if (!FILE.matcher(file).matches()) {
            return;
        }
        var hashes = Stream.of(parts)
                .skip(1)
                .flatMap(fragment -> Stream.of(fragment.split("&")))
                .map(PackageLink::hash);
        var link = new PackageLink(
                source + "/" + file,
                hashes.filter(each -> !each.isEmpty()).findFirst().orElse(""),
                parts[0]);
        links.write(link.line());
        page.write("<a href=\"" + folder + link.file() + (link.hash().isEmpty() ? "" : "#" + link.hash()) + "\"");
        for (String name : KEPT) {
            if (anchor.hasAttr(name)) {
                page.write(" " + name + "=\"" + Entities.escape(anchor.attr(name)) + "\"");
            }
        }
        // Under its new name alone, as on PyPI: some versions of pip fail on the old one.
        String metadata = anchor.attr(anchor.hasAttr(METADATA) ? METADATA : OLD_METADATA);
        String hash = PackageLink.hash(metadata);
        if (metadata.equals("true") || !hash.isEmpty()) {
            String url = path + ".metadata" + parts[0].substring(path.length());
            links.write(new PackageLink(link.file() + ".metadata", hash, url).line());
            page.write(" " + METADATA + "=\"" + metadata + "\"");
        }
        page.write(">" + file + "</a>\n");
    }
}
