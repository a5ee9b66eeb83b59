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
            "belljar_guest/backstop.py",
            "belljar_guest/libraries.py",
            "belljar_guest/sitecustomize.py",
            "belljar_guest/project.py",
            "belljar_guest/script.py",
            "belljar_guest/lockstep.py",
            "belljar_guest/worker.py",
            "belljar_guest/leftovers.py",
            "belljar_guest/relay.py",
            "belljar_guest/watch.py",
            "belljar_guest/staging.py",
            "belljar_guest/workspace.py",
            "belljar_guest/supervisor.py",
            "belljar_guest/template.py",
            "belljar_guest/main.py",
            "belljar_figures.py",
            "node_project.js",
            "node_start.js");

    /** What only sessions load, in any order. */
    static final List<String> SESSION_FILES = List.of(
            "belljar_cells/__init__.py",
            "belljar_cells/texts.py",
            "belljar_cells/trees.py",
            "belljar_cells/sources.py",
            "belljar_cells/bindings.py",
            "belljar_cells/refusals.py",
            "belljar_cells/access.py",
            "belljar_cells/screening.py",
            "belljar_cells/flow.py",
            "belljar_cells/sizes.py",
            "belljar_cells/calls.py",
            "belljar_cells/instrument.py",
            "belljar_cells/compiler.py",
            "belljar_cells/imports.py",
            "belljar_cells/streams.py",
            "belljar_cells/errors.py",
            "belljar_cells/awaiting.py",
            "belljar_cells/markup.py",
            "belljar_cells/showing.py",
            "belljar_cells/listings.py",
            "belljar_cells/notebook.py",
            "belljar_session/__init__.py",
            "belljar_session/channel.py",
            "belljar_session/steps.py",
            "belljar_session/descriptors.py",
            "belljar_session/snapshot.py",
            "belljar_session/interpreter.py",
            "belljar_session/processes.py",
            "belljar_session/peer.py",
            "belljar_session/call.py",
            "belljar_session/idle.py",
            "belljar_session/files.py",
            "belljar_session/keeper.py");

    /** A class of its own, so that a process without sessions reads none of it. */
    private static final class Session {
        static final Frame LOAD = new Frame(Frame.Kind.LOAD, join(SESSION_FILES));
    }

    private static final String BOOT = source("boot.py");
    private static final byte[] BUNDLE = bundle();

    private GuestProgram() {}

    public static List<String> command(String python) {
        return List.of(python, "-c", BOOT);
    }

    /** A guest's environment, but for the image's PATH. Nothing in it follows the memory limit, which forks vary. */
    public static Map<String, String> environment(Limits limits) {
        String threads = Integer.toString((int) Math.ceil(limits.cores()));
        var variables = new TreeMap<>(Map.of("HOME", "/tmp", "USER", "nobody", "LANG", "C.UTF-8", "TZ", "UTC"));
        variables.put("PYTHONDONTWRITEBYTECODE", "1");
        variables.put("MPLBACKEND", "Agg");
        if (limits.judged()) {
            variables.put("PYTHONHASHSEED", "0");
        } else {
            // What a program printed before it was killed must already be in the pipe.
            variables.put("PYTHONUNBUFFERED", "1");
        }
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

    /** Gives a guest what it needs to keep a session, or to be the template of sessions. */
    public static Frame sessionSource() {
        return Session.LOAD;
    }

    private static byte[] join(List<String> files) {
        var parts = new StringJoiner("\0");
        files.forEach(file -> parts.add(file).add(source(file)));
        return parts.toString().getBytes(UTF_8);
    }

    private static byte[] bundle() {
        byte[] text = join(FILES);
        return ByteBuffer.allocate(Integer.BYTES + text.length)
                .putInt(text.length)
                .put(text)
                .array();
    }

    /** The text of a file under guest/. */
    public static String source(String file) {
        try (var in =
                GuestProgram.class.getResourceAsStream((file.startsWith("belljar_guest/") || file.equals("boot.py")
                                ? "/dev/belljar/guest/"
                                : "/dev/belljar/runtimes/")
                        + file)) {
            if (in == null) {
                throw new IllegalStateException("The build lacks guest/" + file);
            }
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
