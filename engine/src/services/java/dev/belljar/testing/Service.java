package dev.belljar.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A real server of scripts/test-services, on loopback. It ends with this JVM at the latest. */
public abstract class Service implements AutoCloseable {
    private static final int PORTS = 8;

    protected final int port = freePorts();
    final Path folder;
    private final String kind;
    private Process script;

    Service(String kind) {
        if (!Selected.allows("cluster")) {
            throw new IllegalStateException("A test that needs " + kind + " must be tagged \"cluster\".");
        }
        this.kind = kind;
        try {
            this.folder = Files.createTempDirectory("belljar-test-" + kind + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws until it serves. */
    abstract void probe() throws Exception;

    public int port() {
        return port;
    }

    /** Starts it, with the data and the port that it had, and waits until it serves. */
    public final synchronized void start() {
        var log = folder.resolve("log");
        try {
            var command = Path.of(System.getProperty("belljar.root"), "scripts/test-services");
            script = new ProcessBuilder(command.toString(), kind, folder.toString(), Integer.toString(port))
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            for (var deadline = Instant.now().plusSeconds(90); ; LockSupport.parkNanos(50_000_000)) {
                try {
                    probe();
                    return;
                } catch (Exception e) {
                    if (Instant.now().isAfter(deadline) || !script.isAlive()) {
                        throw new IllegalStateException(
                                kind + " does not start. Has scripts/test-services been run? " + Files.readString(log),
                                e);
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Stops it at once, as a crash would. */
    public final synchronized void stop() {
        try {
            script.getOutputStream().close();
            script.onExit().join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        stop();
        try (var files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static <T extends Service> T untilExit(T service) {
        Runtime.getRuntime().addShutdownHook(new Thread(service::close));
        return service;
    }

    /** Below those that the kernel hands out, so that none is taken while the server is stopped. */
    private static int freePorts() {
        while (true) {
            int first = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            if (IntStream.range(first, first + PORTS).allMatch(Service::isFree)) {
                return first;
            }
        }
    }

    private static boolean isFree(int port) {
        try (var _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
