package dev.belljar.sandbox.docker;

import com.github.dockerjava.transport.DockerHttpClient;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import com.github.dockerjava.zerodep.ZerodepDockerHttpClient;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Alarm;
import java.io.IOException;
import java.net.BindException;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** HTTP to one engine. Whatever keeps a request from being answered is thrown as DOCKER_UNREACHABLE. */
final class EngineHttp implements AutoCloseable {
    private final URI address;
    private final DockerHttpClient client;

    EngineHttp(URI address) {
        this.address = address;
        // Each guest holds a connection for life, so the bound on guests is the bound on connections.
        this.client = new ZerodepDockerHttpClient.Builder()
                .dockerHost(address)
                .maxConnections(Integer.MAX_VALUE)
                .build();
    }

    URI address() {
        return address;
    }

    /** The patience covers the response's head. Its body may then be silent for ever, as a waiting guest is. */
    Response send(Request request, Duration patience) {
        var answer = new CompletableFuture<Response>();
        // The client has no timeouts on a Unix socket, but interrupting a virtual thread closes any socket that it
        // waits on. This also lets a caller that was itself interrupted remove its container.
        var thread = Thread.startVirtualThread(() -> {
            try {
                knock();
                answer.complete(client.execute(request));
            } catch (IOException | RuntimeException | LinkageError e) {
                answer.completeExceptionally(e);
            }
        });
        long deadline = System.nanoTime() + patience.toNanos();
        try (var _ = new Alarm(patience, thread::interrupt)) {
            return answer.join();
        } catch (CompletionException | CancellationException e) {
            throw System.nanoTime() - deadline >= 0
                    ? unreachable("it was silent for " + patience.toSeconds() + " s")
                    : unreachable(e);
        }
    }

    /** The client hides why a Unix socket refused it: it turns to JNA, which is absent, and throws a LinkageError. */
    private void knock() throws IOException {
        if (address.getScheme().equals("unix")) {
            SocketChannel.open(UnixDomainSocketAddress.of(address.getPath())).close();
        }
    }

    NotConfiguredException unreachable(Throwable failure) {
        var cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        // This is how the JDK reports EACCES, in any language.
        if (cause instanceof BindException && address.getScheme().equals("unix")) {
            return new NotConfiguredException(
                    Reason.DOCKER_UNREACHABLE,
                    "This user may not open the Docker socket " + address.getPath() + ": permission denied.",
                    "Join the socket's group, usually with `sudo usermod -aG docker $USER`, and log in again. That is"
                            + " as good as root; rootless Docker and Podman need no such right.");
        }
        return unreachable(
                cause instanceof IOException && cause.getMessage() != null
                        ? cause.getMessage()
                        : "the connection failed");
    }

    NotConfiguredException unreachable(String why) {
        return new NotConfiguredException(
                Reason.DOCKER_UNREACHABLE,
                "No Docker daemon answers at " + address + ": " + why + ".",
                "Start it (`sudo systemctl start docker`, Docker Desktop, or `systemctl --user start podman.socket`),"
                        + " or name another with --docker-host.");
    }

    @Override
    public void close() {
        try {
            client.close();
        } catch (IOException e) {
            // Its connections are closed either way.
        }
    }
}
