package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.lasting.SandboxInfo;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.GuestFailure;
import dev.belljar.sandbox.GuestSocket;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Passes one request, or one WebSocket, to a server on a sandbox's own loopback. */
record PortProxy(SandboxAuth entrance, E2bExchange call, int port) {
    /** How long a stream that is not a request's may be silent. */
    static final Duration IDLE = Duration.ofHours(1);

    /** They concern one connection, or are Belljar's own. */
    private static final Set<String> NOT_PASSED = Set.of(
            "connection",
            "keep-alive",
            "proxy-connection",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade",
            "expect",
            "host",
            "belljar-tunnel",
            SandboxAuth.TRAFFIC_TOKEN.toLowerCase(Locale.ROOT));

    private static final int CHUNK = 16 << 10;

    static boolean isPassed(String header) {
        return !NOT_PASSED.contains(header.toLowerCase(Locale.ROOT));
    }

    void serve() throws IOException {
        var info = entrance.byHostName();
        var gate = call.gate();
        if (port < 1 || port > 0xFFFF) {
            throw E2bException.portClosed(info.id(), port);
        }
        boolean tunnelled = gate.isFromReplica() && call.header(Gate.TUNNEL).isPresent();
        boolean upgrades = call.method().equals("GET")
                && call.header("Upgrade").filter("websocket"::equalsIgnoreCase).isPresent();
        if (!tunnelled && !upgrades) {
            gate.serveStream(entrance.owned(info), () -> exchange(info));
            return;
        }
        gate.release();
        var endPoint = gate.endPoint();
        var in = tunnelled ? call.request().getInputStream() : RawStreams.input(endPoint);
        var out = tunnelled ? call.response().getOutputStream() : RawStreams.output(endPoint);
        gate.serveTunnel(entrance.owned(info), in, out, () -> upgrade(info, in, out, tunnelled));
    }

    private void exchange(SandboxInfo info) throws IOException {
        boolean chunked = call.header("Transfer-Encoding").isPresent();
        var connection = connect(info);
        Thread sender = null;
        try (connection;
                var _ = call.cancellation().onCancel(() -> Thread.startVirtualThread(connection::close))) {
            var out = connection.output();
            out.write(head(
                    info, call.method(), "Connection: close\r\n" + (chunked ? "Transfer-Encoding: chunked\r\n" : "")));
            // Beside the response, which a server may begin before it has read the request.
            sender = Thread.startVirtualThread(() -> sendBody(out, chunked));
            new PortResponse(call).relay(connection.input());
        } finally {
            join(sender);
        }
    }

    private void sendBody(OutputStream out, boolean chunked) {
        try {
            var in = call.request().getInputStream();
            byte[] buffer = new byte[CHUNK];
            for (int count = 0; count >= 0; ) {
                count = in.read(buffer);
                var piece = new ByteArrayOutputStream();
                piece.writeBytes((chunked ? Integer.toHexString(Math.max(0, count)) + "\r\n" : "").getBytes(UTF_8));
                piece.write(buffer, 0, Math.max(0, count));
                piece.writeBytes((chunked ? "\r\n" : "").getBytes(UTF_8));
                piece.writeTo(out);
            }
            call.gate().watch();
        } catch (IOException e) {
            if (!call.response().isCommitted()) {
                call.cancellation().cancel();
            }
        }
    }

    /** The connection is the sandbox's only after a 101. Else a proxy in front might send it others' requests. */
    private void upgrade(SandboxInfo info, InputStream fromClient, OutputStream toClient, boolean tunnelled)
            throws IOException {
        try (var connection = connect(info);
                var _ = call.cancellation().onCancel(() -> Thread.startVirtualThread(connection::close))) {
            connection.output().write(head(info, "GET", "Connection: Upgrade\r\nUpgrade: websocket\r\n"));
            byte[] agreed = "HTTP/1.1 101 ".getBytes(UTF_8);
            var answer = new PushbackInputStream(connection.input(), agreed.length);
            byte[] start;
            try (var _ = new Alarm(Duration.ofMillis(call.gate().endPoint().getIdleTimeout()), connection::close)) {
                start = answer.readNBytes(agreed.length);
            }
            answer.unread(start);
            if (!Arrays.equals(start, agreed)) {
                new PortResponse(call).relay(answer);
                return;
            }
            call.response().setHeader(Gate.TUNNEL, "open");
            call.gate().endPoint().setIdleTimeout(IDLE.toMillis());
            Thread.startVirtualThread(() -> {
                try (connection) {
                    // A tunnel's first byte only makes the other replica send its head.
                    fromClient.skipNBytes(tunnelled ? 1 : 0);
                    RawStreams.pump(fromClient, connection.output());
                } catch (IOException e) {
                    // Either end has gone, which the other direction is about to see.
                }
            });
            try {
                RawStreams.pump(answer, toClient);
            } finally {
                call.gate().cutOff();
            }
        }
    }

    private GuestSocket connect(SandboxInfo info) throws IOException {
        try {
            return entrance.open(info).connect(port);
        } catch (GuestFailure e) {
            throw E2bException.portClosed(info.id(), port);
        }
    }

    private byte[] head(SandboxInfo info, String method, String own) {
        var request = call.request();
        String query = request.getQueryString() == null ? "" : "?" + request.getQueryString();
        String host = Optional.ofNullable(info.spec().network().hostMask())
                .map(mask -> mask.replace("${PORT}", Integer.toString(port)))
                .or(() -> call.header("Host"))
                .orElse("localhost");
        var fields = new StringBuilder("Host: " + host + "\r\n" + own);
        for (String name : Collections.list(request.getHeaderNames())) {
            for (String value : isPassed(name) ? Collections.list(request.getHeaders(name)) : List.<String>of()) {
                fields.append(name).append(": ").append(value).append("\r\n");
            }
        }
        var head = new ByteArrayOutputStream();
        head.writeBytes((method + " " + call.path() + query + " HTTP/1.1\r\n").getBytes(UTF_8));
        head.writeBytes(fields.append("\r\n").toString().getBytes(StandardCharsets.ISO_8859_1));
        return head.toByteArray();
    }

    private static void join(@Nullable Thread thread) {
        try {
            if (thread != null) {
                thread.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
