package dev.belljar.sandbox.linux;

import dev.belljar.core.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Plain files in the shape of /proc and /sys/fs/cgroup. No kernel acts on them: scripts/test-vm has one that does. */
record MadeUpTree(Path root) {
    static final String PID = Long.toString(ProcessHandle.current().pid());
    static final String SHARED = "1\n" + PID;
    static final ByteSize TOTAL = ByteSize.mebibytes(1000);

    /** Puts this process in a version 2 cgroup with the given processes, and returns its folder. */
    Path version2(String name, String processes) throws IOException {
        write("proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate");
        write("proc/self/cgroup", "0::" + name);
        write("sys/fs/cgroup" + name + "/cgroup.controllers", "cpuset cpu io memory pids");
        write("sys/fs/cgroup" + name + "/cgroup.subtree_control", "");
        return write("sys/fs/cgroup" + name + "/cgroup.procs", processes).getParent();
    }

    Path write(String file, String text) throws IOException {
        var path = root.resolve(file);
        Files.createDirectories(path.getParent());
        return Files.writeString(path, text + "\n");
    }

    Cgroups open(int uid) {
        return Cgroups.open(new Machine(root, Map.of()), uid, TOTAL);
    }

    static List<Path> children(Path cgroup) throws IOException {
        try (var listing = Files.list(cgroup)) {
            return listing.filter(Files::isDirectory).toList();
        }
    }
}
