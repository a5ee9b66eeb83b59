package dev.belljar.http;

import dev.belljar.core.Cancellation;
import dev.belljar.peer.PeerClient;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.util.EnumSet;
import java.util.Set;
import org.eclipse.jetty.client.Response;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;

/** Passes another replica's response to the client, a piece at a time, so that a slow client slows the sender. */
record Relay(HttpServletRequest request, HttpServletResponse response) implements PeerClient.Reader<Boolean> {
    private static final int CHUNK = 16 << 10;

    /** Not those too that {@code Connection} names: the owner must see the very headers by which the request was routed. */
    private static final Set<HttpHeader> HOP_BY_HOP = EnumSet.of(
            HttpHeader.CONNECTION,
            HttpHeader.KEEP_ALIVE,
            HttpHeader.PROXY_CONNECTION,
            HttpHeader.PROXY_AUTHORIZATION,
            HttpHeader.TE,
            HttpHeader.TRAILER,
            HttpHeader.TRANSFER_ENCODING,
            HttpHeader.UPGRADE,
            HttpHeader.EXPECT,
            HttpHeader.DATE);

    static boolean isEndToEnd(HttpField field) {
        return !HOP_BY_HOP.contains(field.getHeader());
    }

    @Override
    public Boolean read(Response reply, InputStream body) throws IOException {
        var exchange = Exchange.of(request);
        byte[] chunk = new byte[CHUNK];
        // Before anything is set, so that a failure up to here is an ordinary refusal.
        int count = body.read(chunk);
        exchange.relay();
        response.setStatus(reply.getStatus());
        response.setContentType(null);
        reply.getHeaders().stream()
                .filter(Relay::isEndToEnd)
                .forEach(field -> response.addHeader(field.getName(), field.getValue()));
        int lineEnds = 0;
        try {
            for (; count >= 0; count = body.read(chunk)) {
                pass(chunk, count);
                for (int at = Math.max(0, count - 2); at < count; at++) {
                    lineEnds = chunk[at] == '\n' ? lineEnds + 1 : 0;
                }
            }
        } catch (IOException e) {
            var refusal = exchange.refuse(Forwarder.brokenOff(request, e));
            if (lineEnds >= 2 && reply.getHeaders().contains(HttpHeader.CONTENT_TYPE, EventStream.TYPE)) {
                new EventStream(exchange, response, new Cancellation()).event("error", refusal.toJson());
            } else {
                // Without its last chunk, the client cannot take the part for the whole.
                Connectors.cutOff(exchange.endPoint());
            }
        }
        return true;
    }

    private void pass(byte[] chunk, int count) throws IOException {
        try {
            response.getOutputStream().write(chunk, 0, count);
            response.flushBuffer();
        } catch (IOException e) {
            Exchange.of(request).abandon();
            throw e;
        }
    }
}
