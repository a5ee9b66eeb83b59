package dev.belljar.sandbox.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;

/**
 * The one thread that starts bubblewrap. {@code --die-with-parent} follows the starting thread, not its process, so this
 * one lives as long as the back end does.
 */
final class Spawner implements AutoCloseable {
    /** Covered in this thread's private view only. No image lies under it, and bubblewrap reads nothing there. */
    private static final Path STAGE = Path.of("/sys");

    private static final String CLOSE_FROM = "posix_spawn_file_actions_addclosefrom_np";
    private static final int CLONE_NEWNS = 0x20000;
    private static final int MS_BIND = 0x1000;
    private static final int MS_REC = 0x4000;
    private static final int MS_SLAVE = 0x80000;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final int POSIX_SPAWN_SETSIGDEF = 0x04;
    private static final int POSIX_SPAWN_SETSIGMASK = 0x08;
    private static final int POSIX_SPAWN_SETSID = 0x80;
    /** Longer than any C library's posix_spawnattr_t, posix_spawn_file_actions_t or sigset_t. */
    private static final int STRUCT_LONGS = 64;

    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("belljar-spawner").factory());
    private int staged;

    /**
     * Starts a program with an empty environment, default signals and a session of its own, and returns its pid.
     *
     * @param descriptors become its descriptors 0, 1, 2 and so on
     */
    int spawn(List<String> command, List<Descriptor> descriptors) throws IOException {
        return onThread(() -> posixSpawn(command, descriptors));
    }

    /**
     * Gives a path a second name that any user can reach, for the processes spawned here and no others. This is how
     * root shows an image under a 0700 folder to the sandbox's uid without changing any permission.
     */
    Path expose(Path source) throws IOException {
        return onThread(() -> {
            if (staged == 0) {
                Libc.call("unshare", CLONE_NEWNS);
                mount("none", Path.of("/"), "", MS_REC | MS_SLAVE, "");
                mount("tmpfs", STAGE, "tmpfs", 0, "mode=0755,size=1m");
            }
            var target = STAGE.resolve(Integer.toString(staged++));
            mount(
                    source.toString(),
                    Files.isDirectory(source) ? Files.createDirectory(target) : Files.createFile(target),
                    "",
                    MS_BIND | MS_REC,
                    "");
            return target;
        });
    }

    /** Ends the thread, and with it whatever it started that is still there. */
    @Override
    public void close() {
        thread.shutdown();
    }

    private static void mount(String source, Path target, String type, int flags, String options) throws IOException {
        try (var arena = Arena.ofConfined()) {
            Libc.call(
                    "mount",
                    text(arena, source),
                    text(arena, target.toString()),
                    text(arena, type),
                    flags,
                    text(arena, options));
        }
    }

    private static int posixSpawn(List<String> command, List<Descriptor> descriptors) throws IOException {
        var copies = new ArrayList<Descriptor>();
        try (var arena = Arena.ofConfined()) {
            long actions = arena.allocate(JAVA_LONG, STRUCT_LONGS).address();
            Libc.expectZero("posix_spawn_file_actions_init", actions);
            try {
                for (var descriptor : descriptors) {
                    // Copied above the target numbers first, so that no dup2 overwrites the source of a later one.
                    copies.add(new Descriptor(
                            Libc.call("fcntl", descriptor.number(), F_DUPFD_CLOEXEC, descriptors.size())));
                    Libc.expectZero(
                            "posix_spawn_file_actions_adddup2",
                            actions,
                            copies.getLast().number(),
                            copies.size() - 1);
                }
                // The JVM opens its files without close-on-exec. The guest closes them too, as it must on an older
                // libc.
                if (Libc.has(CLOSE_FROM)) {
                    Libc.expectZero(CLOSE_FROM, actions, descriptors.size());
                }
                var arguments = arena.allocate(JAVA_LONG, command.size() + 1L);
                for (int index = 0; index < command.size(); index++) {
                    arguments.setAtIndex(JAVA_LONG, index, text(arena, command.get(index)));
                }
                var pid = arena.allocate(JAVA_INT);
                // Empty from the start: what bubblewrap's --clearenv drops would stay readable in /proc.
                long environment = arena.allocate(JAVA_LONG).address();
                Libc.expectZero(
                        "posix_spawn",
                        pid.address(),
                        arguments.get(JAVA_LONG, 0),
                        actions,
                        attributes(arena),
                        arguments.address(),
                        environment);
                return pid.get(JAVA_INT, 0);
            } finally {
                Libc.raw("posix_spawn_file_actions_destroy", actions);
                copies.forEach(Descriptor::close);
            }
        }
    }

    private static long attributes(Arena arena) throws IOException {
        long attributes = arena.allocate(JAVA_LONG, STRUCT_LONGS).address();
        Libc.expectZero("posix_spawnattr_init", attributes);
        Libc.expectZero(
                "posix_spawnattr_setsigmask",
                attributes,
                arena.allocate(JAVA_LONG, STRUCT_LONGS).address());
        long everySignal =
                arena.allocate(JAVA_LONG, STRUCT_LONGS).fill((byte) 0xFF).address();
        Libc.expectZero("posix_spawnattr_setsigdefault", attributes, everySignal);
        Libc.expectZero(
                "posix_spawnattr_setflags",
                attributes,
                POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
        return attributes;
    }

    private static long text(Arena arena, String text) {
        return arena.allocateFrom(text).address();
    }

    private <T> T onThread(Callable<T> work) throws IOException {
        var task = new FutureTask<>(work);
        try {
            // join, unlike get, cannot be interrupted, which would lose the pid of a started process.
            CompletableFuture.runAsync(task, thread).join();
        } catch (RejectedExecutionException e) {
            throw new IOException("the back end has been closed", e);
        }
        if (task.state() == Future.State.FAILED) {
            throw task.exceptionNow() instanceof IOException cause ? cause : new IOException(task.exceptionNow());
        }
        return task.resultNow();
    }
}
