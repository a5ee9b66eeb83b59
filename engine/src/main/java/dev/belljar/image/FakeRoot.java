package dev.belljar.image;

import dev.belljar.core.Progress;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Runs a build's commands as the root of a user namespace, under bubblewrap. That needs no more of the machine than a
 * sandbox does, not even capabilities. No mount shows outside, and no process outlives the calling thread, however that ends.
 *
 * @param scratch a folder for the filter's file
 */
record FakeRoot(Path scratch, Progress progress) {
    /**
     * The namespace has one user, and packages hand files to others. So the calls that change an owner, a user or a
     * group succeed and do nothing: chown, setuid, setgid and setgroups, with their variants.
     */
    private static final Map<String, List<Integer>> PRETENDED = Map.of(
            "amd64", List.of(92, 93, 94, 260, 105, 106, 113, 114, 116, 117, 119),
            "aarch64", List.of(54, 55, 143, 144, 145, 146, 147, 149, 159));

    private static final List<String> BUBBLEWRAP = List.of(
            "bwrap",
            "--unshare-user",
            "--uid",
            "0",
            "--gid",
            "0",
            "--unshare-pid",
            "--unshare-ipc",
            "--unshare-uts",
            "--hostname",
            "belljar",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL");

    /** Bubblewrap's options for a command that works on this machine's own files. */
    static final List<String> ON_THE_HOST = List.of("--dev-bind", "/", "/", "--proc", "/proc");

    /** Throws with the reason if this machine cannot do it. */
    static void prove() throws IOException, InterruptedException {
        if (!System.getProperty("os.name").equals("Linux") || !PRETENDED.containsKey(System.getProperty("os.arch"))) {
            throw new IOException("it needs Linux on x86-64 or arm64");
        }
        var command = new ArrayList<>(BUBBLEWRAP);
        command.addAll(ON_THE_HOST);
        command.add("true");
        finish(new ProcessBuilder(command), Progress.SILENT);
    }

    /** @param options bubblewrap's, which say what the command sees */
    void run(List<String> options, String... words) throws IOException, InterruptedException {
        var filter = Files.write(scratch.resolve("filter"), filter());
        // Java passes on no descriptor but the first three, and bubblewrap closes the one that it reads.
        var command = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 3<&0 </dev/null", "sh"));
        command.addAll(BUBBLEWRAP);
        command.addAll(List.of("--seccomp", "3"));
        command.addAll(options);
        command.add("--");
        command.addAll(List.of(words));
        finish(new ProcessBuilder(command).redirectInput(filter.toFile()), progress);
    }

    private static void finish(ProcessBuilder command, Progress progress) throws IOException, InterruptedException {
        var log = new BuildLog(progress);
        var process = command.redirectErrorStream(true).start();
        // On a thread of its own, since a read from a process cannot be interrupted.
        var reader = Thread.ofPlatform().daemon().start(() -> {
            try (var output = process.getInputStream()) {
                var _ = log.follow(output, _ -> false);
            } catch (IOException e) {
                process.destroyForcibly();
            }
        });
        try {
            process.waitFor();
        } finally {
            // By its handle, which leaves the pipe open. That ends when the last process inside has gone.
            process.toHandle().destroyForcibly();
            reader.join();
        }
        if (process.exitValue() != 0) {
            throw log.failure();
        }
    }

    /** Classic BPF: load the call's number, jump to the last instruction for each of those above, allow the rest. */
    private static byte[] filter() {
        var calls = PRETENDED.getOrDefault(System.getProperty("os.arch"), List.of());
        var program = ByteBuffer.allocate(8 * (calls.size() + 3)).order(ByteOrder.LITTLE_ENDIAN);
        instruction(program, 0x20, 0, 0);
        for (int index = 0; index < calls.size(); index++) {
            instruction(program, 0x15, calls.size() - index, calls.get(index));
        }
        instruction(program, 0x06, 0, 0x7FFF_0000); // SECCOMP_RET_ALLOW
        instruction(program, 0x06, 0, 0x0005_0000); // SECCOMP_RET_ERRNO, with the error 0
        return program.array();
    }

    private static void instruction(ByteBuffer program, int operation, int skipIfTrue, int value) {
        program.putShort((short) operation).put((byte) skipIfTrue).put((byte) 0).putInt(value);
    }
}
