package dev.belljar.e2b;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.replica.Owned;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.eclipse.jetty.io.EndPoint;

/** What the server does for one request, whichever protocol that speaks. */
public interface Gate {
    /** On a forwarded WebSocket: the bodies of the request and the response are its two directions. */
    String TUNNEL = "Belljar-Tunnel";

    /** Writes the response. */
    interface Answer {
        void write() throws IOException;
    }

    HttpServletRequest request();

    HttpServletResponse response();

    /** Refuses a foreign Host or Origin. */
    void checkSite();

    /** By its key. It is admitted, and counted against its account's rate. */
    Caller identify();

    /** For one that has shown a sandbox's token, or needs none. */
    void admit(Caller owner, boolean counted);

    /** The whole body of an admitted request. */
    byte[] body() throws IOException;

    /** Call it once the body has been read. From then on a client that goes away cancels {@link #cancellation}. */
    void watch();

    Cancellation cancellation();

    /** A stopping server does not wait for this one, which may never end. */
    void release();

    boolean isFromReplica();

    /** Answers here, or by way of the replica that has the sandbox. */
    void serve(Owned owned, byte[] body, Answer here) throws IOException;

    /** The same, for a body that is still arriving. */
    void serveStream(Owned owned, Answer here) throws IOException;

    /** The same, for a WebSocket. The client's bytes are read only once the sandbox has agreed to one. */
    void serveTunnel(Owned owned, InputStream fromClient, OutputStream toClient, Answer here) throws IOException;

    EndPoint endPoint();

    /** Closes the connection, so that the client cannot take a part of the response for the whole. */
    void cutOff();

    /** Notes a failure for the log, and returns what the caller may see of it. */
    BelljarException refusal(Exception problem);
}
