package dev.belljar.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Looks from the host at the processes that this JVM has started. */
public final class Processes {
    private Processes() {}

    public static List<ProcessHandle> guests() {
        return ProcessHandle.current()
                .descendants()
                .filter(process -> read(process, "comm").startsWith("python"))
                .toList();
    }

    /** Empty once the process has gone. */
    public static String read(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid(), file));
        } catch (IOException e) {
            return "";
        }
    }
}
