package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Cancellation;
import dev.belljar.runtime.CellOutcome;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Cell.State;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Rig} whose sandbox is a session in full mode. {@link #printed} holds the output of the last cell. */
abstract class SessionRig extends Rig {
    static final Duration AMPLE = Duration.ofSeconds(60);

    /** Counts them, once the snapshot from before the last cell has had time to go. */
    static final String PROCESSES =
            "__import__('time').sleep(0.3) or sum(name.isdigit() for name in __import__('os').listdir('/proc'))";

    @Override
    Profile adapt(Profile profile) {
        return Runtimes.session(profile);
    }

    CellOutcome call(Cell.Action action, String code, Duration timeout) throws IOException {
        printed.setLength(0);
        return CellOutcome.run(
                sandbox,
                new Cell(action, false).of(code, timeout, ROOM),
                (_, bytes) -> printed.append(new String(bytes, UTF_8)),
                new Cancellation());
    }

    CellOutcome call(String code) throws IOException {
        return call(Cell.Action.RUN, code, AMPLE);
    }

    CellOutcome undo() throws IOException {
        return call(Cell.Action.UNDO, "", AMPLE);
    }

    /** The result of a cell that must go well. */
    @Nullable
    String eval(String code) throws IOException {
        var ended = call(code);
        assertThat(ended.state()).as(printed::toString).isEqualTo(State.KEPT);
        var reply = ended.reply().orElseThrow();
        assertThat(reply.error()).isNull();
        assertThat(reply.warnings()).isEmpty();
        return reply.result();
    }

    /** Runs the code, and then crashes. */
    CellOutcome rollBack(String code) throws IOException {
        var ended = call(code + "\n__import__('os')._exit(9)");
        assertRolledBack(ended, EndedBy.EXIT, 9);
        return ended;
    }

    void assertRolledBack(CellOutcome ended, EndedBy cause, int exitCode) {
        assertThat(List.<Object>of(
                        ended.state(),
                        ended.outcome().endedBy(),
                        ended.outcome().exitCode()))
                .as(() -> ended + " " + printed)
                .containsExactly(State.ROLLED_BACK, cause, exitCode);
    }

    static List<String> warnings(CellOutcome ended) {
        return ended.reply().orElseThrow().warnings();
    }
}
