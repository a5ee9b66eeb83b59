package dev.belljar.buildtools;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;

/**
 * The third-party notices of a release: each library's licence as its POM gives it, and the legal texts inside its jar.
 *
 * @param repository Maven's local one, which the build has filled
 */
record Notices(Path repository) {
    private static final Pattern LEGAL =
            Pattern.compile("(?i)(.*/)?[^/.]*(licen[cs]e|notice|copying)[^/]*(?<!\\.class|\\.java|\\.properties)");

    private static final String HEAD = """
            Third-party software in this release of Belljar

            The Java runtime is OpenJDK, under the GNU General Public License, version 2, with the Classpath Exception.
            Its notices are in runtime/legal, and its source is at https://github.com/openjdk. Its list of certificate
            authorities is Mozilla's, under the Mozilla Public License 2.0.

            The libraries are in app/lib. Each is on Maven Central, with its source, under the name given here.
            picocli's classes have had stack maps added, Bouncy Castle's jars have lost their signatures, and the others
            are unchanged.
            """;

    String of(List<Path> jars) throws IOException {
        var poms = poms();
        var list = new StringBuilder(HEAD);
        var texts = new LinkedHashMap<String, Set<String>>();
        for (var jar : jars) {
            String name = jar.getFileName().toString();
            if (!name.startsWith("belljar")) {
                list.append("\n").append(entry(name, poms));
            }
            legalTexts(jar)
                    .forEach(text ->
                            texts.computeIfAbsent(text, _ -> new TreeSet<>()).add(name));
        }
        texts.forEach((text, names) ->
                list.append("\n" + "=".repeat(78) + "\nFrom " + String.join("\n     ", names) + "\n\n" + text + "\n"));
        return list.toString();
    }

    /** By the name of each jar of the repository, the POM beside it. */
    private Map<String, Path> poms() throws IOException {
        try (var files = Files.walk(repository, FileVisitOption.FOLLOW_LINKS)) {
            return files.filter(file -> file.toString().endsWith(".jar"))
                    .sorted()
                    .collect(Collectors.toMap(
                            jar -> jar.getFileName().toString(),
                            jar -> jar.resolveSibling(jar.getName(jar.getNameCount() - 3) + "-"
                                    + jar.getName(jar.getNameCount() - 2) + ".pom"),
                            (first, _) -> first));
        }
    }

    private String entry(String jar, Map<String, Path> poms) throws IOException {
        var pom = poms.get(jar);
        if (pom == null) {
            throw new IOException(jar + " is not in " + repository + ". Name Maven's repository in MAVEN_REPOSITORY.");
        }
        var place = repository.relativize(pom);
        int depth = place.getNameCount();
        return "%s:%s:%s\n%s"
                .formatted(
                        place.subpath(0, depth - 3).toString().replace('/', '.'),
                        place.getName(depth - 3),
                        place.getName(depth - 2),
                        licences(pom));
    }

    private String licences(Path pom) throws IOException {
        var project = parse(pom);
        String named = children(project, "licenses")
                .flatMap(licences -> children(licences, "license"))
                .map(licence -> "    " + (text(licence, "name") + " " + text(licence, "url")).strip() + "\n")
                .collect(Collectors.joining());
        if (!named.isEmpty()) {
            return named;
        }
        var parent =
                children(project, "parent").findFirst().orElseThrow(() -> new IOException(pom + " names no licence."));
        String artifact = text(parent, "artifactId");
        String version = text(parent, "version");
        return licences(repository.resolve(
                text(parent, "groupId").replace('.', '/'), artifact, version, artifact + "-" + version + ".pom"));
    }

    private static List<String> legalTexts(Path jar) throws IOException {
        var texts = new ArrayList<String>();
        try (var zip = new ZipFile(jar.toFile())) {
            for (var entry : zip.stream()
                    .filter(each -> LEGAL.matcher(each.getName()).matches())
                    .toList()) {
                try (var content = zip.getInputStream(entry)) {
                    texts.add(new String(content.readAllBytes(), UTF_8)
                            .replace("\r", "")
                            .strip());
                }
            }
        }
        return texts;
    }

    private static Node parse(Path pom) throws IOException {
        try {
            var parsers = DocumentBuilderFactory.newInstance();
            parsers.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            return parsers.newDocumentBuilder().parse(pom.toFile()).getDocumentElement();
        } catch (ParserConfigurationException | SAXException e) {
            throw new IOException(pom + " cannot be read.", e);
        }
    }

    private static Stream<Node> children(Node parent, String name) {
        var nodes = parent.getChildNodes();
        return IntStream.range(0, nodes.getLength())
                .mapToObj(nodes::item)
                .filter(node -> node.getNodeName().equals(name));
    }

    private static String text(Node parent, String name) {
        return children(parent, name)
                .map(node -> node.getTextContent().strip().replaceAll("\\s+", " "))
                .collect(Collectors.joining());
    }
}
