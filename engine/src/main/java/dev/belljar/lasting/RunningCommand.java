package dev.belljar.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.run.LiveSandbox;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Ending;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.SandboxProcess;
import dev.belljar.store.disk.HeldLock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A command in a sandbox that lasts. It goes on whether or not anyone listens; output that nobody hears is dropped. */
public final class RunningCommand {
    private static final int SIGKILL = 9;

    /** It may block, which holds up this command alone. */
    public interface Listener extends OutputListener {
        /** It comes first. */
        void started(RunningCommand command);

        /** It comes last, unless the sandbox ends first. */
        void ended(Ending.Exit exit, boolean timedOut);
    }

    private final Command command;
    private final Optional<String> tag;
    private final SandboxProcess process;
    private final Set<Listener> listeners = new CopyOnWriteArraySet<>();
    private final ReentrantLock writing = new ReentrantLock(true);
    private volatile boolean hasStdin = true;
    private volatile boolean timedOut;
    private volatile boolean isOver;
    private volatile Optional<Alarm> alarm = Optional.empty();
    private Ending.@Nullable Exit exit;

    RunningCommand(Command command, Optional<String> tag, SandboxProcess process) {
        this.command = command;
        this.tag = tag;
        this.process = process;
    }

    public int pid() {
        return process.pid();
    }

    /** As its caller gave it. */
    public Command command() {
        return command;
    }

    public Optional<String> tag() {
        return tag;
    }

    /** Until the answer is closed. */
    public HeldLock listen(Listener listener) {
        listener.started(this);
        Ending.Exit ended;
        synchronized (this) {
            ended = exit;
            listeners.add(listener);
        }
        if (ended != null) {
            listener.ended(ended, timedOut);
        }
        return () -> listeners.remove(listener);
    }

    /** It blocks while the command does not read. */
    public void write(byte[] bytes) throws IOException {
        if (!hasStdin) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The command's stdin is closed, or was not enabled when it was started.");
        }
        writing.lock();
        try {
            process.stdin().write(bytes);
        } finally {
            writing.unlock();
        }
    }

    public void closeStdin() throws IOException {
        if (command.terminal() != null) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "A terminal's stdin cannot be closed. Send Ctrl-D.");
        }
        hasStdin = false;
        process.stdin().close();
    }

    public void resize(Command.Terminal size) throws IOException {
        process.resize(size);
    }

    /** To its whole process group. */
    public void signal(int number) throws IOException {
        process.signal(number);
    }

    /** @param left how long it still has. A pause stops that clock */
    void killAfter(Supplier<Duration> left) {
        if (isOver) {
            return;
        } else if (left.get().isPositive()) {
            alarm = Optional.of(new Alarm(left.get(), () -> killAfter(left)));
            return;
        }
        timedOut = true;
        try {
            signal(SIGKILL);
        } catch (IOException e) {
            // Its sandbox has ended.
        }
        // A process in another group may keep its output open.
        alarm = Optional.of(new Alarm(Duration.ofSeconds(1), process::close));
    }

    /** Passes its output on until it has ended. */
    void attend(LiveSandbox.Run run, Runnable onEnd) {
        OutputListener all = (channel, bytes) -> {
            run.output(channel, bytes);
            listeners.forEach(listener -> listener.output(channel, bytes));
        };
        try {
            var ended = awaitExit(all);
            onEnd.run();
            var by = timedOut ? EndedBy.TIMEOUT : ended.signal() == 0 ? EndedBy.EXIT : EndedBy.SIGNAL;
            for (String warning : run.end(ended.code(), by)) {
                all.output(OutputListener.Channel.STDERR, ("belljar: " + warning + "\n").getBytes(UTF_8));
            }
            List<Listener> hearing;
            synchronized (this) {
                exit = ended;
                hearing = List.copyOf(listeners);
            }
            hearing.forEach(listener -> listener.ended(ended, timedOut));
        } catch (IOException e) {
            onEnd.run();
            run.cutShort();
        } finally {
            isOver = true;
            alarm.ifPresent(Alarm::close);
        }
    }

    private Ending.Exit awaitExit(OutputListener listener) throws IOException {
        try {
            var ended = process.next(listener);
            while (ended.isEmpty()) {
                ended = process.next(listener);
            }
            return ended.get();
        } catch (IOException e) {
            if (timedOut) {
                return new Ending.Exit(0, SIGKILL);
            }
            throw e;
        }
    }
}
