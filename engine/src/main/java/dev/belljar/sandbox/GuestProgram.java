package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * How to start the supervisor in any image that has Python. Its source travels over the stream, so an image needs no
 * file of Belljar's: run {@link #command} with {@link #environment} as PID 1 in "/", then call {@link #send}.
 */
public final class GuestProgram {
    /** The user and group inside every sandbox. */
    public static final int NOBODY = 65534;

    public static final String HOSTNAME = "belljar";

    /** Each file follows those that it imports. */
    private static final List<String> FILES = List.of(
            "belljar_guest/__init__.py",
            "belljar_guest/wire.py",
            "belljar_guest/kernel.py",
            "belljar_guest/confine.py",
            "belljar_guest/selfcheck.py",
            "belljar_guest/meter.py",
            "belljar_guest/libraries.py",
            "belljar_guest/sitecustomize.py",
            "belljar_guest/project.py",
            "belljar_guest/script.py",
            "belljar_guest/worker.py",
            "belljar_guest/relay.py",
            "belljar_guest/watch.py",
            "belljar_guest/workspace.py",
            "belljar_guest/supervisor.py",
            "belljar_guest/template.py",
            "belljar_guest/main.py",
            "belljar_figures.py",
            "node_project.js",
            "node_start.js");

    private static final String BOOT = source("boot.py");
    private static final byte[] BUNDLE = bundle();

    private GuestProgram() {}

    public static List<String> command(String python) {
        return List.of(python, "-c", BOOT);
    }

    /** All that a program finds in its environment, but for PATH, which is the image's. */
    public static Map<String, String> environment(Limits limits) {
        String threads = Integer.toString((int) Math.ceil(limits.cores()));
        var variables = new TreeMap<>(Map.of("HOME", "/tmp", "USER", "nobody", "LANG", "C.UTF-8", "TZ", "UTC"));
        // What a program printed before it was killed must already be in the pipe.
        variables.put("PYTHONUNBUFFERED", "1");
        variables.put("PYTHONDONTWRITEBYTECODE", "1");
        variables.put("MPLBACKEND", "Agg");
        // Node would size its heap by the host's memory, and be killed before it collected any garbage.
        variables.put("NODE_OPTIONS", "--max-old-space-size=" + (limits.memory().bytes() >> 20));
        // Numeric libraries would otherwise start a thread for each of the host's cores.
        variables.put("OMP_NUM_THREADS", threads);
        variables.put("OPENBLAS_NUM_THREADS", threads);
        // With no network an install should fail at once, and not back off until the deadline.
        variables.put("PIP_RETRIES", "0");
        variables.put("npm_config_fetch_retries", "0");
        // Else Debian's pip refuses even what is installed already, and sends the model off to make a venv.
        variables.put("PIP_BREAK_SYSTEM_PACKAGES", "1");
        return variables;
    }

    /** Writes the supervisor's source to the standard input of {@link #command}. */
    public static void send(OutputStream input) throws IOException {
        input.write(BUNDLE);
        input.flush();
    }

    private static byte[] bundle() {
        var parts = new StringJoiner("\0");
        FILES.forEach(file -> parts.add(file).add(source(file)));
        byte[] text = parts.toString().getBytes(UTF_8);
        return ByteBuffer.allocate(Integer.BYTES + text.length)
                .putInt(text.length)
                .put(text)
                .array();
    }

    /** The text of a file under guest/. */
    public static String source(String file) {
        try (var in = GuestProgram.class.getResourceAsStream("/dev/belljar/guest/" + file)) {
            if (in == null) {
                throw new IllegalStateException("The build lacks guest/" + file);
            }
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
