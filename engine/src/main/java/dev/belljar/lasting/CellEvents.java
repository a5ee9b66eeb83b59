package dev.belljar.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** A cell's events on their way to its caller, with those that only the host can add at the end. */
final class CellEvents implements Context.Events {
    private static final byte[] ERROR = "{\"type\":\"error\"".getBytes(UTF_8);

    private final Context.Events caller;
    private boolean atStart = true;
    private boolean failed;

    CellEvents(Context.Events caller) {
        this.caller = caller;
    }

    @Override
    public void accept(byte[] piece) {
        failed |= atStart && Arrays.equals(piece, 0, Math.min(piece.length, ERROR.length), ERROR, 0, ERROR.length);
        atStart = Helper.endsLine(piece);
        caller.accept(piece);
    }

    boolean hasFailed() {
        return failed;
    }

    void finish(Context.Ending ending, List<String> warnings) throws IOException {
        if (!atStart) {
            throw new IOException("its context ended in the middle of an event");
        }
        if (ending.lost() && ending.status() != 0 && !failed) {
            add(Json.object()
                    .put("type", "error")
                    .put("name", "ContextRestarting")
                    .put("value", "The context was restarted, removed or killed. Its variables are lost.")
                    .put("traceback", ""));
        }
        for (String warning : warnings) {
            add(Json.object()
                    .put("type", "stderr")
                    .put("text", "belljar: " + warning + "\n")
                    .put("timestamp", System.currentTimeMillis() * 1_000_000));
        }
        add(Json.object().put("type", "end_of_execution"));
    }

    private void add(JsonNode event) {
        caller.accept((event + "\n").getBytes(UTF_8));
    }
}
