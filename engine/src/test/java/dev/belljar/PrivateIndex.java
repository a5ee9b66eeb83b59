package dev.belljar;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.belljar.image.Network;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** A Python package index on loopback, under a secret path. It has one package, {@code inhouse}. */
final class PrivateIndex implements AutoCloseable {
    private static final String WHEEL = "inhouse-1-py3-none-any.whl";

    final String secret = UUID.randomUUID().toString();
    private final HttpServer server;

    PrivateIndex() throws IOException {
        byte[] wheel = wheel();
        byte[] page = ("<!DOCTYPE html><a href='" + WHEEL + "'>" + WHEEL + "</a>").getBytes(UTF_8);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/" + secret + "/inhouse/", exchange -> {
            try (exchange) {
                byte[] body = exchange.getRequestURI().getPath().endsWith(WHEEL) ? wheel : page;
                exchange.getResponseHeaders().set("Content-Type", "text/html");
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
    }

    /** This machine's settings, with this index in place of PyPI. */
    Network network() {
        return network(Network.DEBIAN);
    }

    /** As a mirror of Debian it has nothing. */
    Network asDebianMirror() {
        return network(address());
    }

    private Network network(String debianMirror) {
        var environment = new HashMap<>(System.getenv());
        environment.put("PIP_INDEX_URL", address());
        environment.merge("no_proxy", "127.0.0.1", (others, own) -> others + "," + own);
        return new Network(environment, debianMirror, Network.CONDA_FORGE);
    }

    private String address() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + secret;
    }

    private static byte[] wheel() throws IOException {
        var files = Map.of(
                "inhouse.py", "ANSWER = 42\n",
                "inhouse-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: inhouse\nVersion: 1\n",
                "inhouse-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                "inhouse-1.dist-info/RECORD", "");
        var bytes = new ByteArrayOutputStream();
        try (var zip = new ZipOutputStream(bytes)) {
            for (var file : files.entrySet()) {
                zip.putNextEntry(new ZipEntry(file.getKey()));
                zip.write(file.getValue().getBytes(UTF_8));
            }
        }
        return bytes.toByteArray();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
