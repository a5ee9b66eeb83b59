package dev.belljar.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.testing.Server;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.TreeMap;

/** One connection to a test's server, for what a well-behaved HTTP client will not send or do. */
final class RawClient implements AutoCloseable {
    static final String TOOL = "/v1/tools/iliad_code_sandbox";

    record Answer(int status, Map<String, String> headers, String body) {
        JsonNode json() {
            return Json.parse(body.getBytes(UTF_8), "The answer");
        }

        void isRefusal(int expectedStatus, String code, String words) {
            assertThat(status).as(body).isEqualTo(expectedStatus);
            assertThat(headers).containsEntry("Content-Type", "application/json");
            assertThat(json().at("/error/code").asText()).isEqualTo(code);
            assertThat(json().at("/error/message").asText()).contains(words);
            assertThat(json().at("/error/retryable").isBoolean()).isTrue();
        }
    }

    private final Server server;
    private final Socket socket;

    RawClient(Server server) throws IOException {
        this.server = server;
        this.socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), server.port());
        socket.setSoTimeout(30_000);
        socket.setTcpNoDelay(true);
    }

    /** Sends a request's head alone, on a connection of its own. */
    static Answer ask(Server server, String request, String... headers) throws IOException {
        try (var client = new RawClient(server)) {
            return client.head(request, headers).answer();
        }
    }

    static String bearer(Server server) {
        return "Authorization: Bearer " + server.key();
    }

    RawClient head(String request, String... headers) throws IOException {
        String lines = headers.length == 0 ? "" : String.join("\r\n", headers) + "\r\n";
        return send(
                request + " HTTP/1.1\r\n" + (lines.contains("Host:") ? "" : "Host: localhost\r\n") + lines + "\r\n");
    }

    RawClient post(String path, String body, String accept) throws IOException {
        return head("POST " + path, bearer(server), "Accept: " + accept, "Content-Length: " + body.length())
                .send(body);
    }

    RawClient bash(String code, String accept) throws IOException {
        return post(
                TOOL, Json.object().put("language", "bash").put("code", code).toString(), accept);
    }

    RawClient send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        return this;
    }

    RawClient stopSending() throws IOException {
        socket.shutdownOutput();
        return this;
    }

    boolean isAnswered() throws IOException {
        return socket.getInputStream().available() > 0;
    }

    Answer answer() throws IOException {
        int status = Integer.parseInt(line().substring(9, 12));
        var headers = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
        for (String line = line(); !line.isEmpty(); line = line()) {
            int colon = line.indexOf(':');
            headers.put(line.substring(0, colon), line.substring(colon + 1).strip());
        }
        int length = Integer.parseInt(headers.getOrDefault("Content-Length", "0"));
        return new Answer(status, headers, new String(socket.getInputStream().readNBytes(length), UTF_8));
    }

    private String line() throws IOException {
        var line = new StringBuilder();
        for (int next = socket.getInputStream().read();
                next != '\n';
                next = socket.getInputStream().read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    void hangUp() throws IOException {
        socket.close();
    }

    @Override
    public void close() throws IOException {
        hangUp();
    }
}
