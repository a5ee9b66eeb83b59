package dev.belljar.sandbox.linux;

import dev.belljar.sandbox.Protection;
import dev.belljar.sandbox.Protection.Held;
import dev.belljar.sandbox.Protection.Missing;
import dev.belljar.sandbox.Protection.Note;
import java.util.ArrayList;
import java.util.List;

/** The native back end's account of itself. It is shown only after a sandbox has checked itself and passed a run. */
final class NativeProtections {
    private NativeProtections() {}

    /** @param passedOver why the better ways to start did not work; empty if none was tried */
    static List<Protection> of(HostUser user, Cgroups cgroups, Start start, String passedOver) {
        var lines = new ArrayList<Protection>();
        lines.add(
                new Held("namespaces", "own user, mount, PID, network, IPC, UTS and cgroup namespaces; loopback only"));
        lines.add(new Held("privileges", "uid 65534, no capabilities, no-new-privileges, a system-call filter"));
        lines.add(new Held("host user", "uid " + user.uid() + (user.isOwn() ? ", your own" : ", not root")));
        lines.add(new Held(
                "files",
                "a read-only root; scratch folders capped in size" + (start == Start.BARE ? "" : " and in files")));
        if (start == Start.BARE) {
            lines.add(new Missing(
                    "file count",
                    "The number of scratch files has no cap of its own, because this system gives a sandbox no capabilities to mount with.",
                    "Let bubblewrap's children keep capabilities: see \"Ubuntu and AppArmor\" in docs/install.md."));
        }
        lines.addAll(limits(cgroups));
        lines.add(
                start == Start.FORKED
                        ? new Note(
                                "start",
                                "forked from a template, whose address layout and hash seed forks share (--fork off)")
                        : new Note(
                                "start",
                                "each sandbox is started separately"
                                        + (passedOver.isEmpty() ? "" : ": " + passedOver)));
        return List.copyOf(lines);
    }

    private static List<Protection> limits(Cgroups cgroups) {
        var held = new ArrayList<String>();
        var gaps = new ArrayList<String>();
        (cgroups.controls(Controller.MEMORY) ? held : gaps).add("memory");
        (cgroups.controls(Controller.PIDS) ? held : gaps).add("processes");
        (cgroups.controls(Controller.CPU) ? held : gaps).add("CPU");

        var lines = new ArrayList<Protection>();
        if (!held.isEmpty()) {
            String total = cgroups.controls(Controller.MEMORY)
                    ? "; " + cgroups.totalMemory() + " for all sandboxes together"
                    : "";
            lines.add(new Held(
                    "cgroups",
                    "version " + (cgroups.isUnified() ? 2 : 1) + " limits " + String.join(", ", held) + total));
        }
        if (!gaps.isEmpty()) {
            String standIn = gaps.equals(List.of("CPU"))
                    ? ""
                    : " Rlimits stand in: they cap each process's heap, but not stacks, shared memory or the sandbox's total.";
            lines.add(new Missing(
                    "cgroups",
                    "No cgroups limit " + String.join(", ", gaps) + ", because " + cgroups.obstacle() + "." + standIn,
                    remedy(cgroups, !held.isEmpty())));
        }
        if (cgroups.swapEscapes()) {
            lines.add(new Missing(
                    "swap",
                    "A sandbox can use swap beyond its memory limit, because the kernel keeps no account of it.",
                    "Boot with swapaccount=1, or turn swap off."));
        }
        return lines;
    }

    private static String remedy(Cgroups cgroups, boolean partly) {
        if (cgroups.isInContainer()) {
            return "Give the container a cgroup that Belljar's user may write, with the memory, pids and cpu controllers:"
                    + " see \"Privileges\" in docs/cluster.md.";
        }
        if (!cgroups.isUnified()) {
            return "Run Belljar as root, or in version 1 cgroups that its user owns, or boot with cgroups version 2.";
        }
        return partly
                ? "Delegate every controller: put the lines [Service] and Delegate=cpu memory pids in"
                        + " /etc/systemd/system/user@.service.d/delegate.conf, and log in again."
                : "Start Belljar in a delegated cgroup: under `systemd-run --user --scope -p Delegate=yes`, or as a"
                        + " service with Delegate=yes. docs/install.md has the details.";
    }
}
