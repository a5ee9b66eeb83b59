package dev.belljar.egress;

import dev.belljar.core.Text;
import dev.belljar.packages.PackageCache;
import dev.belljar.packages.PackagePath;
import dev.belljar.packages.PackageRefusal;
import dev.belljar.packages.Requester;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Answers pip, uv and npm. Of a request, only a package's name ever leaves the machine. */
record CacheRoute(PackageCache cache) {
    private static final int CHUNK = 64 << 10;

    private record Waiting(TunnelEndPoint endPoint) implements Requester {
        @Override
        public boolean isWaiting() {
            endPoint.notIdle();
            return endPoint.isOpen();
        }

        @Override
        public void warn(String sentence) {
            endPoint.visit().warn(sentence);
        }
    }

    boolean handle(Request request, Response response, Callback callback) throws IOException {
        var endPoint = TunnelEndPoint.of(request);
        endPoint.meter(false);
        boolean isHead = HttpMethod.HEAD.is(request.getMethod());
        if (!isHead && !HttpMethod.GET.is(request.getMethod())) {
            String why = "The cache of --packages is read-only: nothing can be published or audited through it.";
            return TunnelServer.fail(request, response, callback, HttpStatus.METHOD_NOT_ALLOWED_405, why);
        }
        var path = PackagePath.parse(request.getHttpURI().getPath()).orElse(null);
        if (path == null) {
            String why = "The cache of --packages has only packages' pages, and the files that those name.";
            return TunnelServer.fail(request, response, callback, HttpStatus.NOT_FOUND_404, why);
        }
        String registry = path.registry().wireName();
        if (!endPoint.visit().access().packages().contains(path.registry())) {
            String why = "This call cannot install from " + registry + ". The user allows that with `--packages "
                    + registry + "`.";
            return TunnelServer.refuse(request, response, callback, HttpStatus.FORBIDDEN_403, why);
        }
        endPoint.visit().reach(registry);
        String accept = Objects.toString(request.getHeaders().get(HttpHeader.ACCEPT), "");
        try (var reply = cache.get(path, accept, new Waiting(endPoint))) {
            send(reply, isHead, response, callback);
            return true;
        } catch (PackageRefusal e) {
            return e.status() == HttpStatus.NOT_FOUND_404
                    ? TunnelServer.fail(request, response, callback, e.status(), Text.reason(e))
                    : TunnelServer.refuse(request, response, callback, e.status(), Text.reason(e));
        }
    }

    private static void send(PackageCache.Reply reply, boolean isHead, Response response, Callback callback) {
        try {
            response.getHeaders().put(HttpHeader.CONTENT_TYPE, reply.type());
            response.getHeaders().put(HttpHeader.CONTENT_LENGTH, reply.size());
            var buffer = ByteBuffer.allocate(CHUNK);
            for (var part : reply.parts()) {
                while (!isHead && part.read(buffer.clear()) > 0) {
                    Content.Sink.write(response, false, buffer.flip());
                }
            }
            callback.succeeded();
        } catch (IOException e) {
            callback.failed(e);
        }
    }
}
