package dev.belljar.e2b;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpParser;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.util.BufferUtil;

/** Reads a response from a sandbox's server, and sends it anew, so that the code decides nothing of the framing. */
final class PortResponse implements HttpParser.ResponseHandler {
    private static final int MAX_HEAD = 7 << 10;
    private static final int CHUNK = 32 << 10;

    private final E2bExchange call;
    private final List<HttpField> fields = new ArrayList<>();
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();
    private int status;
    private boolean hasHead;
    private boolean isComplete;
    private boolean isBroken;

    PortResponse(E2bExchange call) {
        this.call = call;
    }

    void relay(InputStream from) throws IOException {
        var parser = new HttpParser(this, MAX_HEAD);
        parser.setHeadResponse(call.method().equals("HEAD"));
        byte[] chunk = new byte[CHUNK];
        var rest = BufferUtil.EMPTY_BUFFER;
        while (!isComplete) {
            if (!rest.hasRemaining()) {
                int count = from.read(chunk);
                rest = ByteBuffer.wrap(chunk, 0, Math.max(0, count));
                if (count < 0) {
                    parser.atEOF();
                }
            }
            var _ = parser.parseNext(rest);
            if (isBroken || (parser.isAtEOF() && !isComplete)) {
                throw E2bException.badGateway("The server in the sandbox gave no valid HTTP response.");
            } else if (isComplete && status < 200) {
                parser.reset();
                parser.setHeadResponse(call.method().equals("HEAD"));
                isComplete = hasHead = false;
            } else if (hasHead) {
                pass();
            }
        }
    }

    private void pass() throws IOException {
        var response = call.response();
        if (!response.isCommitted()) {
            response.setStatus(status);
            // What is under that prefix is between replicas.
            fields.stream()
                    .filter(field -> PortProxy.isPassed(field.getName())
                            && !field.is("Date")
                            && !field.getLowerCaseName().startsWith("belljar-"))
                    .forEach(field -> response.addHeader(field.getName(), field.getValue()));
        }
        content.writeTo(response.getOutputStream());
        content.reset();
        response.flushBuffer();
    }

    @Override
    public void startResponse(HttpVersion version, int code, String reason) {
        status = code;
        fields.clear();
    }

    @Override
    public void parsedHeader(HttpField field) {
        fields.add(field);
    }

    @Override
    public boolean headerComplete() {
        hasHead = true;
        return false;
    }

    @Override
    public boolean content(ByteBuffer bytes) {
        content.writeBytes(BufferUtil.toArray(bytes));
        return false;
    }

    @Override
    public boolean contentComplete() {
        return false;
    }

    @Override
    public boolean messageComplete() {
        isComplete = true;
        return true;
    }

    @Override
    public void earlyEOF() {
        isBroken = true;
    }

    @Override
    public void badMessage(HttpException failure) {
        isBroken = true;
    }
}
