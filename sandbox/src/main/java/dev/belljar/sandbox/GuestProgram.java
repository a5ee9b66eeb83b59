package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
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

    /** Each follows those that it imports. */
    static final List<String> MODULES = List.of(
            "__init__",
            "frames",
            "wire",
            "kernel",
            "layer",
            "confine",
            "selfcheck",
            "libraries",
            "processes",
            "meter",
            "frozen",
            "worker",
            "lockstep",
            "leftovers",
            "output",
            "streams",
            "tunnel",
            "tree",
            "watch",
            "staging",
            "workspace",
            "supervisor",
            "template",
            "main");

    /** What only the supervisor of a session loads. */
    static final List<String> KEEPER = List.of("__init__", "channel", "peer", "cell", "files", "keeper");

    private static final String BOOT = source("boot.py");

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
        byte[] text = join(sources("belljar_guest", MODULES));
        input.write(ByteBuffer.allocate(Integer.BYTES + text.length)
                .putInt(text.length)
                .put(text)
                .array());
        input.flush();
    }

    /** Gives a guest that has started what it needs to be a sandbox of the profile, or a template of those. */
    public static void load(Profile profile, OutputStream input) throws IOException {
        new Frame(Frame.Kind.LOAD, join(SeccompFilter.BY_MACHINE)).writeTo(input);
        if (profile.session()) {
            new Frame(Frame.Kind.LOAD, join(sources("belljar_keeper", KEEPER))).writeTo(input);
        }
        new Frame(Frame.Kind.LOAD, join(profile.runtime().sources())).writeTo(input);
    }

    private static Map<String, String> sources(String folder, List<String> modules) {
        var sources = new LinkedHashMap<String, String>();
        modules.forEach(name -> sources.computeIfAbsent(folder + "/" + name + ".py", GuestProgram::source));
        return sources;
    }

    private static byte[] join(Map<String, String> sources) {
        var parts = new StringJoiner("\0");
        sources.forEach((path, source) -> parts.add(path).add(source));
        return parts.toString().getBytes(UTF_8);
    }

    /** The text of a file under guest/. */
    static String source(String file) {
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
