package dev.belljar.sandbox.linux;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Who a sandbox is on the host. Inside it is always nobody, but that maps to whoever starts bubblewrap, so root starts it
 * under a uid that nothing else uses.
 *
 * @param prefix the command that changes to that uid; empty where it is Belljar's own
 */
record HostUser(int uid, List<String> prefix) {
    /** In ranges that no distribution hands out. The second fits a container that has only 65,536 ids. */
    private static final List<Integer> FIRST_CANDIDATES = List.of(1_900_000_000, 60_900);

    private static final int CANDIDATES_EACH = 100;

    static HostUser choose(Machine machine, int ownUid, Optional<Integer> wanted) {
        if (ownUid != 0) {
            return new HostUser(ownUid, List.of());
        }
        var setpriv = machine.program("setpriv")
                .orElseThrow(() -> new NotConfiguredException(
                        Reason.TRIAL_RUN_FAILED,
                        "Belljar runs as root and needs setpriv to start sandboxes as another user, but it is not on the PATH.",
                        "Install util-linux (on Alpine: setpriv), or run Belljar as an ordinary user."));
        int uid = wanted.orElseGet(() -> unused(machine));
        return new HostUser(
                uid, List.of(setpriv.toString(), "--reuid=" + uid, "--regid=" + uid, "--clear-groups", "--"));
    }

    boolean isOwn() {
        return prefix.isEmpty();
    }

    /** Whether this user can walk to a real path. A uid that nothing uses has only the rights of "others". */
    boolean canReach(Path path) throws IOException {
        for (var folder = path.getParent(); folder != null && !isOwn(); folder = folder.getParent()) {
            if (!Files.getPosixFilePermissions(folder).contains(PosixFilePermission.OTHERS_EXECUTE)) {
                return false;
            }
        }
        return true;
    }

    private static int unused(Machine machine) {
        return FIRST_CANDIDATES.stream()
                .flatMapToInt(first -> IntStream.range(first, first + CANDIDATES_EACH))
                .filter(id ->
                        isMapped(machine, "uid_map", id) && isMapped(machine, "gid_map", id) && !isTaken(machine, id))
                .findFirst()
                .orElseThrow(() -> new NotConfiguredException(
                        Reason.TRIAL_RUN_FAILED,
                        "Belljar runs as root, and found no unused uid to start sandboxes under.",
                        "Name one with --sandbox-uid, or run Belljar as an ordinary user."));
    }

    private static boolean isMapped(Machine machine, String map, int id) {
        return rows(machine, "/proc/self/" + map, " +").anyMatch(row -> within(id, row.get(0), row.get(2)));
    }

    private static boolean isTaken(Machine machine, int id) {
        return Stream.of("/etc/passwd", "/etc/group")
                        .flatMap(file -> rows(machine, file, ":"))
                        .anyMatch(row -> within(id, row.get(2), "1"))
                || Stream.of("/etc/subuid", "/etc/subgid")
                        .flatMap(file -> rows(machine, file, ":"))
                        .anyMatch(row -> within(id, row.get(1), row.get(2)));
    }

    private static Stream<List<String>> rows(Machine machine, String file, String separator) {
        return machine.read(file)
                .lines()
                .map(line -> List.of(line.strip().split(separator)))
                .filter(row -> row.size() >= 3);
    }

    private static boolean within(int id, String first, String count) {
        try {
            return id >= Long.parseLong(first) && id < Long.parseLong(first) + Long.parseLong(count);
        } catch (NumberFormatException e) {
            return false;
        }
    }
}
