package dev.belljar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.sandbox.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** A web server on loopback, which can be a Python index at /simple and an npm registry at /npm. */
public final class Index implements AutoCloseable {
    /**
     * One request that it got.
     *
     * @param login its Authorization header, or nothing
     */
    public record Asked(String method, String path, String login) {}

    public final List<Asked> asked = new CopyOnWriteArrayList<>();

    private final Map<String, HttpHandler> paths = new ConcurrentHashMap<>();
    private final Map<String, String> anchors = new HashMap<>();
    private final HttpServer server;

    public Index() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(Threads.BLOCKING);
        server.createContext("/", exchange -> {
            try (exchange) {
                String path = exchange.getRequestURI().getRawPath();
                String login = Objects.toString(exchange.getRequestHeaders().getFirst("Authorization"), "");
                asked.add(new Asked(exchange.getRequestMethod(), path, login));
                paths.getOrDefault(path, unknown -> unknown.sendResponseHeaders(404, -1))
                        .handle(exchange);
            }
        });
        server.start();
    }

    public String address() {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    public String url(String path) {
        return "http://" + address() + path;
    }

    public long count(String path) {
        return asked.stream().filter(each -> each.path().equals(path)).count();
    }

    public void answer(String path, HttpHandler handler) {
        paths.put(path, handler);
    }

    public void put(String path, String text) {
        put(path, text.getBytes(UTF_8));
    }

    public void put(String path, byte[] body) {
        answer(path, exchange -> send(exchange, body));
    }

    public static void send(HttpExchange exchange, byte[] body) throws IOException {
        String etag = '"' + Sha256.of(body) + '"';
        exchange.getResponseHeaders().set("ETag", etag);
        boolean isKnown = etag.equals(exchange.getRequestHeaders().getFirst("If-None-Match"));
        boolean isEmpty = isKnown || exchange.getRequestMethod().equals("HEAD");
        exchange.sendResponseHeaders(isKnown ? 304 : 200, isEmpty ? -1 : body.length);
        if (!isEmpty) {
            exchange.getResponseBody().write(body);
        }
    }

    /**
     * Publishes a wheel.
     *
     * @param files by path; one named entry_points.txt goes among its metadata
     */
    public void wheel(String name, String version, Map<String, String> files) throws IOException {
        String info = name + "-" + version + ".dist-info/";
        var all = new HashMap<String, String>();
        files.forEach((path, text) -> all.put(path.equals("entry_points.txt") ? info + path : path, text));
        all.put(info + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n");
        all.put(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
        all.put(info + "RECORD", String.join(",,\n", all.keySet()) + ",,\n");
        var bytes = new ByteArrayOutputStream();
        try (var zip = new ZipOutputStream(bytes)) {
            for (var file : all.entrySet()) {
                zip.putNextEntry(new ZipEntry(file.getKey()));
                zip.write(file.getValue().getBytes(UTF_8));
            }
        }
        String file = name + "-" + version + "-py3-none-any.whl";
        put("/files/" + file, bytes.toByteArray());
        String anchor = "<a href='../../files/" + file + "#sha256=" + Sha256.of(bytes.toByteArray()) + "'>x</a><br>";
        put("/simple/" + name.replace('_', '-') + "/", anchors.merge(name, anchor, String::concat));
    }

    /** Version 1.0.0, whose install script leaves the uid that it ran under in a file. */
    public void npm(String name, String code) throws IOException, NoSuchAlgorithmException {
        var manifest = Json.object().put("name", name).put("version", "1.0.0");
        manifest.putObject("scripts").put("postinstall", "id -u > uid");
        var bytes = new ByteArrayOutputStream();
        try (var tar = new TarArchiveOutputStream(new GZIPOutputStream(bytes))) {
            for (var file : Map.of("package.json", manifest.toString(), "index.js", code)
                    .entrySet()) {
                var entry = new TarArchiveEntry("package/" + file.getKey());
                entry.setSize(file.getValue().length());
                tar.putArchiveEntry(entry);
                tar.write(file.getValue().getBytes(UTF_8));
                tar.closeArchiveEntry();
            }
        }
        byte[] hash = MessageDigest.getInstance("SHA-512").digest(bytes.toByteArray());
        put("/blobs/" + name, bytes.toByteArray());
        manifest.put("hasInstallScript", true)
                .putObject("dist")
                .put("tarball", url("/blobs/" + name + "?token=signed"))
                .put("integrity", "sha512-" + Base64.getEncoder().encodeToString(hash));
        var page = Json.object().put("name", name);
        page.putObject("dist-tags").put("latest", "1.0.0");
        page.putObject("versions").set("1.0.0", manifest);
        put("/npm/" + name.replace("/", "%2f"), page.toString());
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
