package dev.belljar.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A running HAProxy. Its sections pass TCP on, unless they say otherwise. */
public final class HaProxy implements AutoCloseable {
    private static final String HEAD = """
        global
          maxconn 400
          nbthread 1
        defaults
          mode tcp
          retries 0
          timeout connect 5s
          timeout client 10m
          timeout server 10m
        """;

    private final Process process;

    /** @param prefix goes before the command */
    public HaProxy(Path scratch, List<String> prefix, String sections) throws Exception {
        var folder = Files.createTempDirectory(scratch, "haproxy-");
        // It binds in order, so this one tells that all are bound.
        var last = folder.resolve("ready");
        var file = Files.writeString(folder.resolve("cfg"), HEAD + sections + "frontend ready\n  bind " + last + "\n");
        var log = folder.resolve("log");
        var command = new ArrayList<>(prefix);
        command.addAll(
                List.of(Cli.ROOT.resolve(".cache/proxy/usr/sbin/haproxy").toString(), "-db", "-f", file.toString()));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Await.until("HAProxy listens", () -> {
            if (!process.isAlive()) {
                throw new AssertionError("HAProxy did not start: " + Files.readString(log));
            }
            return Files.exists(last);
        });
    }

    /** A section that passes each connection on. A path is a Unix socket. */
    public static String relay(String name, Object from, Object to) {
        return "listen %s\n  bind %s\n  server only %s\n".formatted(name, from, to);
    }

    public static int freePort() throws IOException {
        try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
