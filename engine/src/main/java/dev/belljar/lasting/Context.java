package dev.belljar.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.run.LiveSandbox;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Threads;
import dev.belljar.store.disk.HeldLock;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An interpreter with state, which runs one cell at a time: see runtimes/belljar_lasting/context.py. It starts at first need. */
public final class Context {
    /** More than any event of text has. A longer line is passed on in pieces, unread. */
    private static final int PIECE = 256 << 10;

    private static final Pattern READ_HERE = Pattern.compile("\\{\"type\":\"(?:std|error|end_of)");
    private static final Pattern SHELL_NAME = Pattern.compile("[A-Za-z_]\\w*");
    private static final Duration LAST_RESORT = Duration.ofSeconds(3);

    /** Takes a cell's events, each a line of JSON. It is called on the cell's thread, and may block. */
    public interface Events {
        void accept(byte[] piece);
    }

    /** @param lost whether its interpreter has ended, and the next cell gets a new one */
    record Ending(int status, boolean lost) {}

    private final String id;
    private final String language;
    private final String folder;
    private final Threads.Native<Helper> starter;
    private final Semaphore turn = new Semaphore(1, true);
    private final Object writing = new Object();
    private volatile @Nullable Helper helper;
    private long cell;

    Context(String id, String language, String folder, Map<String, String> environment, LiveSandbox live) {
        this.id = id;
        this.language = language;
        this.folder = folder;
        var command = Helper.command("context", Map.of("language", language), environment, folder);
        this.starter = () -> new Helper(live.spawn(command), new Cancellation());
    }

    static String language(String name) {
        return switch (name.strip().toLowerCase(Locale.ROOT)) {
            case "", "python", "python3", "py" -> "python";
            case "javascript", "js", "node", "nodejs" -> "javascript";
            case "typescript", "ts" -> "typescript";
            case "bash", "sh", "shell" -> "bash";
            default ->
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "Belljar has no contexts for " + Text.quote(name)
                                + ". It has python, javascript, typescript and bash.");
        };
    }

    public String id() {
        return id;
    }

    public String language() {
        return language;
    }

    public String folder() {
        return folder;
    }

    Language recordedAs() {
        return Language.named(language).orElse(Language.NODE);
    }

    /** Ends its interpreter, and any cell. The next cell starts a new one. */
    public void restart() {
        var last = helper;
        helper = null;
        if (last != null) {
            last.close();
        }
    }

    /** Returns once the cells before it have ended. Closing the answer lets the next one go. */
    HeldLock awaitTurn(Cancellation cancellation) {
        try {
            while (!turn.tryAcquire(100, TimeUnit.MILLISECONDS)) {
                if (cancellation.isCancelled()) {
                    throw Cancellation.beforeCodeRan();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Cancellation.beforeCodeRan();
        }
        return turn::release;
    }

    /**
     * Call it in its turn. Cancelling interrupts the cell.
     *
     * @param grace after which an interrupted cell loses its interpreter. Without one, it may go on
     */
    Ending run(
            String code,
            Map<String, String> variables,
            Optional<Duration> grace,
            Events events,
            OutputListener text,
            Cancellation cancellation)
            throws IOException {
        check(variables);
        var request = Map.of("code", code, "variables", variables);
        var current = started(request);
        long mine;
        synchronized (writing) {
            mine = ++cell;
        }
        try (var _ = cancellation.onCancel(() -> Thread.startVirtualThread(() -> interrupt(current, mine, grace)))) {
            return listen(current, events, text);
        } catch (IOException e) {
            if (current.equals(helper)) {
                restart();
            }
            return new Ending(137, true);
        } finally {
            synchronized (writing) {
                cell++;
            }
        }
    }

    private void check(Map<String, String> variables) {
        Environment.check(variables);
        for (String name : language.equals("bash") ? variables.keySet() : Set.<String>of()) {
            if (!SHELL_NAME.matcher(name).matches()) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT, "Bash cannot have a variable " + Text.quote(name) + ".");
            }
        }
    }

    /** The code may have killed the last one between two cells. */
    private Helper started(Object request) throws IOException {
        var current = helper;
        if (current != null) {
            try {
                send(current, request);
                return current;
            } catch (IOException e) {
                restart();
            }
        }
        current = starter.get();
        helper = current;
        send(current, request);
        return current;
    }

    private static Ending listen(Helper from, Events events, OutputListener text) throws IOException {
        for (boolean atStart = true; ; ) {
            byte[] piece = from.line(PIECE);
            if (piece.length == 0) {
                throw new EOFException();
            }
            boolean whole = atStart && Helper.endsLine(piece);
            atStart = Helper.endsLine(piece);
            if (whole
                    && READ_HERE
                            .matcher(new String(piece, 0, Math.min(piece.length, 20), UTF_8))
                            .lookingAt()) {
                var event = Json.MAPPER.readTree(piece);
                String type = event.path("type").asText();
                if (type.equals("end_of_execution")) {
                    return new Ending(
                            event.path("status").asInt() & 0xFF,
                            event.path("lost").asBoolean());
                }
                String said =
                        event.path(type.equals("error") ? "traceback" : "text").asText();
                var channel = type.equals("stdout") ? OutputListener.Channel.STDOUT : OutputListener.Channel.STDERR;
                text.output(channel, said.getBytes(UTF_8));
            }
            events.accept(piece);
        }
    }

    private void interrupt(Helper current, long which, Optional<Duration> grace) {
        grace.ifPresent(time -> new Alarm(time.plus(LAST_RESORT), () -> whileRunning(which, current::close)));
        var request = Json.object()
                .put("interrupt", true)
                .put("grace", grace.map(time -> time.toMillis() / 1e3).orElse(null));
        whileRunning(which, () -> {
            try {
                send(current, request);
            } catch (IOException e) {
                // It has ended, and so has the cell.
            }
        });
    }

    private void whileRunning(long which, Runnable action) {
        synchronized (writing) {
            if (cell == which) {
                action.run();
            }
        }
    }

    private static void send(Helper to, Object message) throws IOException {
        to.send((new String(Json.bytes(message), UTF_8) + "\n").getBytes(UTF_8));
    }
}
