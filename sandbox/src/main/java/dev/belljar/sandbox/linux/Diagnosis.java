package dev.belljar.sandbox.linux;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells apart the reasons why no native sandbox starts, from what bubblewrap said and how the machine is set. */
record Diagnosis(Machine machine) {
    private static final Pattern NO_NAMESPACES = Pattern.compile(
            "(?i)new namespace|[ug]id map|setgroups|RTM_NEW|make / slave|pivot_root|mount tmpfs|user namespace");

    private static final Pattern SHORTAGE = Pattern.compile("temporarily unavailable|Cannot allocate memory");

    private static final String CONTAINER_REMEDY = "Start the container with --security-opt seccomp=unconfined"
            + " --security-opt apparmor=unconfined --security-opt systempaths=unconfined, or run Belljar outside it.";

    private static final String POD_REMEDY =
            "Give the pod a seccompProfile and an appArmorProfile of the type Unconfined,"
                    + " and the rest of \"Privileges\" in docs/cluster.md.";

    NotConfiguredException noBubblewrap() {
        String command = Stream.of("apt-get install", "dnf install", "zypper install", "pacman -S", "apk add")
                .filter(each ->
                        machine.program(each.substring(0, each.indexOf(' '))).isPresent())
                .findFirst()
                .orElse("apt-get install");
        return new NotConfiguredException(
                Reason.BUBBLEWRAP_MISSING,
                "bubblewrap (bwrap) is not on the PATH.",
                "Install it: sudo " + command + " bubblewrap");
    }

    NotConfiguredException explain(String said, Path bubblewrap, String image) {
        String quoted = " (" + said + ").";
        if (said.contains("execvp")) {
            return new NotConfiguredException(
                    Reason.INTERPRETER_MISSING,
                    "The image " + image + " has no python3 that runs, and every sandbox's supervisor needs one"
                            + quoted,
                    image.equals("host")
                            ? "Install python3 with the system's package manager, or name one with --python."
                            : "Add Python 3.9 or later to the image, or name another with --image.");
        }
        if (said.contains("mount proc")) {
            return new NotConfiguredException(
                    Reason.CONTAINER_FORBIDS_PROC,
                    "Belljar runs in a container that masks parts of /proc, so a sandbox cannot have a /proc of its own"
                            + quoted,
                    machine.isPod()
                            ? "Give the pod one of the two sets of \"Privileges\" in docs/cluster.md."
                            : "Start the container with --security-opt systempaths=unconfined.");
        }
        if (NO_NAMESPACES.matcher(said).find() && !SHORTAGE.matcher(said).find()) {
            return refusedNamespaces(quoted, bubblewrap);
        }
        return new NotConfiguredException(
                Reason.TRIAL_RUN_FAILED,
                "A native sandbox did not pass its trial run" + quoted,
                "The native back end needs Linux 5.3, bubblewrap 0.4 and Python 3.9, or later. Otherwise use --backend docker.");
    }

    private NotConfiguredException refusedNamespaces(String quoted, Path bubblewrap) {
        var switchedOff = Stream.of("kernel.unprivileged_userns_clone=1", "user.max_user_namespaces=15000")
                .filter(setting ->
                        sysctl(setting.substring(0, setting.indexOf('='))).equals("0"))
                .findFirst();
        boolean appArmor =
                sysctl("kernel.apparmor_restrict_unprivileged_userns").equals("1");
        // A container on Ubuntu shows the host's AppArmor setting too, but its own filter is the first obstacle.
        boolean filtered = machine.read("/proc/self/status").contains("Seccomp:\t2");
        if (switchedOff.isEmpty() && machine.isContainer() && (filtered || !appArmor)) {
            return new NotConfiguredException(
                    Reason.CONTAINER_FORBIDS_NAMESPACES,
                    "Belljar runs in a container that forbids new namespaces" + quoted,
                    machine.isPod() ? POD_REMEDY : CONTAINER_REMEDY);
        }
        if (switchedOff.isEmpty() && appArmor) {
            return new NotConfiguredException(
                    Reason.USER_NAMESPACES_REFUSED,
                    "AppArmor refuses user namespaces to bubblewrap, as it does by default on Ubuntu 24.04" + quoted,
                    "Allow them for bubblewrap alone: echo 'abi <abi/4.0>, profile belljar-bwrap " + bubblewrap
                            + " flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/belljar-bwrap"
                            + " && sudo apparmor_parser -r /etc/apparmor.d/belljar-bwrap");
        }
        return new NotConfiguredException(
                Reason.USER_NAMESPACES_REFUSED,
                "The kernel refuses user namespaces" + quoted,
                switchedOff
                        .map(setting -> "Allow them: sudo sysctl -w " + setting + " (and keep it in /etc/sysctl.d).")
                        .orElse(
                                "Check the sysctls user.max_*_namespaces, and that Belljar is neither in a chroot nor in a"
                                        + " service with RestrictNamespaces=."));
    }

    private String sysctl(String name) {
        return machine.read("/proc/sys/" + name.replace('.', '/'));
    }
}
