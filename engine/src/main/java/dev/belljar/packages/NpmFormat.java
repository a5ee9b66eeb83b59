package dev.belljar.packages;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.net.URI;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;

/** npm's registry, whose page for a package is one JSON document. */
final class NpmFormat implements IndexFormat {
    /** npm reads this host as "the registry in use", so a lock file that a sandbox wrote works on any machine. */
    static final String DEFAULT_REGISTRY = "https://registry.npmjs.org/";

    private static final ObjectMapper JSON = JsonMapper.builder()
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .build();

    private static final Pattern FILE = Pattern.compile(PackagePath.FILE);
    private static final Pattern INTEGRITY = Pattern.compile("(sha512|sha384|sha256|sha1)-([A-Za-z0-9+/]{27,86})");
    private static final int DIST_DEPTH = 3;

    /** A registry may have other JSON at a path that looks like a name. An unpublished package keeps only its times. */
    private static final List<String> SIGNS = List.of("versions", "time");

    @Override
    public String pathOf(String name) {
        return name.replace("/", "%2f");
    }

    @Override
    public List<String> types() {
        return List.of("application/vnd.npm.install-v1+json", "application/json");
    }

    @Override
    public void rewrite(String name, int source, URI address, InputStream upstream, Writer page, Writer links)
            throws IOException {
        try (var in = JSON.createParser(upstream);
                var out = JSON.createGenerator(page)) {
            if (in.nextToken() != JsonToken.START_OBJECT) {
                throw new IOException("its page is not a JSON object");
            }
            boolean isPackage = false;
            do {
                out.copyCurrentEventExact(in);
                isPackage |= in.currentToken() == JsonToken.FIELD_NAME
                        && in.getParsingContext().getNestingDepth() == 1
                        && SIGNS.contains(in.currentName());
                if (isDist(in)) {
                    String version = in.getParsingContext().getParent().getCurrentName();
                    in.nextToken();
                    out.writeTree(relink(name, version, in.readValueAsTree(), links));
                }
            } while (in.nextToken() != null);
            if (!isPackage) {
                throw new Upstream.Failed("its answer is not a package's page");
            }
        }
    }

    private static boolean isDist(JsonParser in) throws IOException {
        var place = in.getParsingContext();
        return in.currentToken() == JsonToken.FIELD_NAME
                && in.currentName().equals("dist")
                && place.getNestingDepth() == DIST_DEPTH
                && "versions".equals(place.getParent().getParent().getCurrentName());
    }

    private static JsonNode relink(String name, String version, JsonNode upstream, Writer links) throws IOException {
        String file = name.substring(name.indexOf('/') + 1) + "-" + version + ".tgz";
        if (!(upstream instanceof ObjectNode dist) || !FILE.matcher(file).matches()) {
            return JSON.createObjectNode();
        }
        links.write(new PackageLink(file, hash(dist), dist.path("tarball").asText()).line());
        return dist.retain("integrity", "shasum", "fileCount", "unpackedSize")
                .put("tarball", DEFAULT_REGISTRY + name + "/-/" + file);
    }

    private static String hash(JsonNode dist) {
        var integrity = INTEGRITY.matcher(dist.path("integrity").asText());
        if (integrity.find() && integrity.group(2).length() % 4 != 1) {
            return integrity.group(1) + "="
                    + HexFormat.of().formatHex(Base64.getDecoder().decode(integrity.group(2)));
        }
        return PackageLink.hash("sha1=" + dist.path("shasum").asText());
    }
}
