package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.internal.HttpConnection;

/**
 * Jetty's HTTP/1.1, with two things that it has no setting for: a bound on the number of headers, since a tiny one
 * takes thirty times its size in memory, and a refusal in words for a head that is too slow.
 */
final class HeaderLimits extends HttpConnectionFactory {
    private static final int MAX_FIELDS = 100;

    HeaderLimits(HttpConfiguration http) {
        super(http);
        // The cache takes more memory for each connection than the largest head does.
        http.setHeaderCacheSize(0);
    }

    @Override
    public Connection newConnection(Connector connector, EndPoint endPoint) {
        var connection = new Bounded(getHttpConfiguration(), connector, endPoint);
        connection.setTransferEncodingChunkMaxLength(getTransferEncodingChunkMaxLength());
        return configure(connection, connector, endPoint);
    }

    /** Closes a connection that has run out of time, and says why if it has sent part of a head. */
    static void cutOff(EndPoint endPoint) {
        try {
            if (endPoint.getConnection() instanceof Bounded connection && connection.isWithinHead()) {
                endPoint.flush(tooSlow());
            }
        } catch (IOException e) {
            // The client has gone.
        } finally {
            Connectors.cutOff(endPoint);
        }
    }

    private static ByteBuffer tooSlow() {
        var refusal = new BelljarException(
                ErrorCode.INVALID_ARGUMENT,
                "The request's head was too slow. Send all of it within the server's --client-timeout.");
        String body = new String(Json.bytes(refusal.toJson()), UTF_8);
        return UTF_8.encode("HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: " + Replies.JSON
                + "\r\nContent-Length: " + body.length() + "\r\n\r\n" + body);
    }

    private static final class Bounded extends HttpConnection {
        Bounded(HttpConfiguration http, Connector connector, EndPoint endPoint) {
            super(http, connector, endPoint);
        }

        boolean isWithinHead() {
            return getParser().inHeaderState() && !getParser().isStart();
        }

        @Override
        public boolean onIdleExpired(TimeoutException timeout) {
            if (!isWithinHead()) {
                return super.onIdleExpired(timeout);
            }
            cutOff(getEndPoint());
            return false;
        }

        @Override
        protected RequestHandler newRequestHandler() {
            return new RequestHandler() {
                private int fields;

                @Override
                public void startRequest(String method, String uri, HttpVersion version) {
                    fields = 0;
                    super.startRequest(method, uri, version);
                }

                @Override
                public void parsedHeader(HttpField field) {
                    count();
                    super.parsedHeader(field);
                }

                @Override
                public void parsedTrailer(HttpField field) {
                    count();
                    super.parsedTrailer(field);
                }

                private void count() {
                    if (++fields > MAX_FIELDS) {
                        throw new HttpException.RuntimeException(
                                HttpStatus.REQUEST_HEADER_FIELDS_TOO_LARGE_431,
                                "It has over " + MAX_FIELDS + " headers");
                    }
                }
            };
        }
    }
}
