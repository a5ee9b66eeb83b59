package dev.belljar.sandbox.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Load;
import dev.belljar.sandbox.Usage;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cgroup: a folder for each controller that can be had. Under version 2 they are all the same folder, and where there
 * are no cgroups there is none.
 */
record Cgroup(boolean unified, Map<Controller, Path> folders) {
    private static final Logger LOG = LoggerFactory.getLogger(Cgroup.class);

    static final Cgroup NONE = new Cgroup(false, Map.of());

    private static final int CPU_PERIOD_MICROS = 100_000;
    private static final int LONGEST_FILE = 4096;
    private static final int LONGEST_COMMAND = 200;
    private static final Duration REMOVAL_LIMIT = Duration.ofSeconds(5);
    private static final Duration REMOVAL_PAUSE = Duration.ofMillis(2);

    @FunctionalInterface
    interface EntranceUse {
        void with(List<Descriptor> entrances) throws IOException;
    }

    Cgroup child(String name) {
        var children = new EnumMap<Controller, Path>(Controller.class);
        folders.forEach((controller, folder) -> children.put(controller, folder.resolve(name)));
        return new Cgroup(unified, children);
    }

    List<Path> distinctFolders() {
        return folders.values().stream().distinct().toList();
    }

    void create() throws IOException {
        for (var folder : distinctFolders()) {
            Files.createDirectory(folder);
        }
    }

    void limit(Limits limits) throws IOException {
        limitMemory(limits.memory());
        limitProcesses(limits.processes());
        long quota = Math.round(limits.cores() * CPU_PERIOD_MICROS);
        if (unified) {
            write(Controller.CPU, "cpu.max", quota + " " + CPU_PERIOD_MICROS);
            return;
        }
        try {
            write(Controller.CPU, "cpu.cfs_quota_us", Long.toString(quota));
        } catch (IOException e) {
            // Version 1 refuses a quota above an ancestor's, and the ancestor's tighter one then holds.
            if (!String.valueOf(e.getMessage()).endsWith(Libc.describe(Libc.EINVAL))) {
                throw e;
            }
        }
    }

    void limitMemory(ByteSize memory) throws IOException {
        String bytes = Long.toString(memory.bytes());
        write(Controller.MEMORY, unified ? "memory.max" : "memory.limit_in_bytes", bytes);
        if (canLimitSwap()) {
            write(Controller.MEMORY, swapFile(), unified ? "0" : bytes);
        }
    }

    void limitProcesses(long count) throws IOException {
        write(Controller.PIDS, "pids.max", Long.toString(count));
    }

    /** False on a kernel that keeps no account of swap. */
    boolean canLimitSwap() {
        return file(Controller.MEMORY, swapFile()).filter(Files::exists).isPresent();
    }

    void add(int pid) throws IOException {
        for (var folder : distinctFolders()) {
            Files.writeString(folder.resolve("cgroup.procs"), Integer.toString(pid));
        }
    }

    /** Lends descriptors to which a single-threaded process writes "0" to join. */
    void withEntrances(EntranceUse use) throws IOException {
        var entrances = new ArrayList<Descriptor>();
        try {
            for (var folder : distinctFolders()) {
                // A thread that moves itself by "tasks" takes no lock over all of the machine's processes.
                entrances.add(
                        Descriptor.open(folder.resolve(unified ? "cgroup.procs" : "tasks"), Descriptor.WRITE_ONLY));
            }
            use.with(new ArrayList<>(entrances));
        } finally {
            entrances.forEach(Descriptor::close);
        }
    }

    boolean hasProcesses() {
        return number(Controller.PIDS, "pids.current", "").orElse(0L) > 0;
    }

    /** The start of each process's command line. */
    List<String> commands() {
        var commands = new ArrayList<String>();
        for (String pid : text(Controller.PIDS, "cgroup.procs").lines().toList()) {
            String command =
                    text(Path.of("/proc", pid, "cmdline")).replace('\0', ' ').strip();
            if (!command.isEmpty()) { // Else it has ended.
                commands.add(command.substring(0, Math.min(command.length(), LONGEST_COMMAND)));
            }
        }
        return commands;
    }

    Optional<Duration> cpu() {
        var cpu = unified
                ? number(Controller.CPUACCT, "cpu.stat", "usage_usec").map(micros -> micros * 1000)
                : number(Controller.CPUACCT, "cpuacct.usage", "");
        return cpu.map(Duration::ofNanos);
    }

    Usage usage() {
        return new Usage(
                cpu(),
                number(Controller.MEMORY, unified ? "memory.peak" : "memory.max_usage_in_bytes", "")
                        .map(ByteSize::new),
                number(Controller.MEMORY, unified ? "memory.events" : "memory.oom_control", "oom_kill")
                        .orElse(0L));
    }

    Optional<Load> load() {
        long runnable = text(Controller.CPUACCT, unified ? "cgroup.threads" : "tasks")
                .lines()
                .map(thread -> text(Path.of("/proc", thread, "task", thread, "stat")))
                // The state follows the name, which is the program's to choose.
                .filter(stat -> stat.startsWith(") R", stat.lastIndexOf(')')))
                .limit(Runtime.getRuntime().availableProcessors())
                .count();
        return cpu().map(cpu -> new Load(cpu.toNanos(), (int) runnable));
    }

    /** Apart from cached files, which the kernel can drop. */
    long memoryInUse() {
        String prefix = unified ? "" : "total_";
        String stat = text(Controller.MEMORY, "memory.stat");
        long cached = number(stat, prefix + "inactive_file").orElse(0L)
                + number(stat, prefix + "active_file").orElse(0L);
        return Math.max(0, charged() - cached);
    }

    /** The first figure is far quicker to read, and mostly enough. */
    boolean usesMoreMemoryThan(long bytes) {
        return charged() > bytes && memoryInUse() > bytes;
    }

    private long charged() {
        return number(Controller.MEMORY, unified ? "memory.current" : "memory.usage_in_bytes", "")
                .orElse(0L);
    }

    void remove() {
        distinctFolders().forEach(Cgroup::remove);
    }

    /** A cgroup stays busy for a moment after its last process has been killed. */
    static void remove(Path folder) {
        long deadline = System.nanoTime() + REMOVAL_LIMIT.toNanos();
        while (true) {
            try {
                Files.delete(folder);
                return;
            } catch (NoSuchFileException e) {
                return;
            } catch (IOException e) {
                if (!String.valueOf(e.getMessage()).endsWith(Libc.describe(Libc.EBUSY))
                        || System.nanoTime() - deadline > 0) {
                    LOG.warn(
                            "The cgroup {} could not be removed; the next start will try again: {}",
                            folder,
                            e.toString());
                    return;
                }
                LockSupport.parkNanos(REMOVAL_PAUSE.toNanos());
            }
        }
    }

    void write(Controller controller, String name, String value) throws IOException {
        var file = file(controller, name);
        if (file.isPresent()) {
            Files.writeString(file.get(), value);
        }
    }

    private String swapFile() {
        return unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes";
    }

    private Optional<Path> file(Controller controller, String name) {
        return Optional.ofNullable(folders.get(controller)).map(folder -> folder.resolve(name));
    }

    /** The number after the key, or with an empty key the file's only number. */
    private Optional<Long> number(Controller controller, String name, String key) {
        return number(text(controller, name), key);
    }

    private static Optional<Long> number(String lines, String key) {
        String text = "\n" + lines + "\n";
        String label = key.isEmpty() ? "\n" : "\n" + key + " ";
        int at = text.indexOf(label) + label.length();
        return at < label.length() || text.charAt(at) == '\n'
                ? Optional.empty()
                : Optional.of(Long.parseLong(text, at, text.indexOf('\n', at), 10));
    }

    private String text(Controller controller, String name) {
        return file(controller, name).map(Cgroup::text).orElse("");
    }

    /** The start of one of the kernel's files; empty if it has gone. */
    private static String text(Path file) {
        // Every run waits for several of these, and a plain stream takes half as long as a channel.
        try (var in = new FileInputStream(file.toString())) {
            byte[] bytes = new byte[LONGEST_FILE];
            return new String(bytes, 0, Math.max(0, in.read(bytes)), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }
}
