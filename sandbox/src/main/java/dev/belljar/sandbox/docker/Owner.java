package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;

/**
 * The process that a container belongs to, as the container's label names it.
 *
 * @param scope equal for two processes only if each can see the other: one engine may serve many machines
 * @param birth tells the process from a later one with the same id
 */
public record Owner(String scope, long pid, String birth) {
    public static final String LABEL = "dev.belljar.owner";

    private static final Path PROC = Path.of("/proc");
    private static final boolean HAS_PROC = Files.exists(PROC.resolve("self/stat"));
    private static final int START_TIME_AFTER_NAME = 19;

    public static Owner current() {
        return of(ProcessHandle.current().pid());
    }

    static Owner of(long pid) {
        var birth = birthOf(pid);
        // Where no birth can be read, a scope of its own keeps others from judging this owner.
        return new Owner(birth.isPresent() ? localScope() : UUID.randomUUID().toString(), pid, birth.orElse("0"));
    }

    static Optional<Owner> parse(String label) {
        String[] parts = label.split(" ", 3);
        return parts.length == 3 && parts[0].matches("\\d{1,18}")
                ? Optional.of(new Owner(parts[2], Long.parseLong(parts[0]), parts[1]))
                : Optional.empty();
    }

    public String label() {
        return pid + " " + birth + " " + scope;
    }

    /** False for an owner that this one cannot see. */
    boolean knowsDead(Owner other) {
        return scope.equals(other.scope) && !birthOf(other.pid).equals(Optional.of(other.birth));
    }

    private static String localScope() {
        try {
            String machine = HAS_PROC
                    ? Files.readString(PROC.resolve("sys/kernel/random/boot_id"))
                                    .strip() + " " + Files.readSymbolicLink(PROC.resolve("self/ns/pid"))
                    : hostName();
            // The system may hide one user's processes from another.
            return machine + " " + System.getProperty("user.name");
        } catch (IOException e) {
            return UUID.randomUUID().toString();
        }
    }

    /** Not by {@code InetAddress}, which also looks the name up: on macOS that can take five seconds. */
    private static String hostName() throws IOException {
        try (var output = new ProcessBuilder("uname", "-n").start().inputReader()) {
            return Optional.ofNullable(output.readLine()).orElseThrow(() -> new IOException("uname printed nothing"));
        }
    }

    /** On Linux the JDK's start time moves when the clock is set, so the kernel's own count is used. */
    private static Optional<String> birthOf(long pid) {
        if (!HAS_PROC) {
            return ProcessHandle.of(pid)
                    .flatMap(process -> process.info().startInstant())
                    .map(Instant::toString);
        }
        try {
            String stat = Files.readString(PROC.resolve(pid + "/stat"), ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            return fields[0].equals("Z") ? Optional.empty() : Optional.of(fields[START_TIME_AFTER_NAME]);
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
