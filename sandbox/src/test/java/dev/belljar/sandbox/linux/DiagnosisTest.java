package dev.belljar.sandbox.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Protection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Machines that the tests cannot really be on, as made-up trees. The app's DoctorTest has those that they can. */
class DiagnosisTest {
    @TempDir
    Path root;

    @Test
    void ubuntusAppArmorRuleGetsAProfileForThisBubblewrap() throws IOException {
        write("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n");
        for (String said : new String[] {
            "bwrap: setting up uid map: Permission denied",
            "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
        }) {
            var cause = explain(said);
            assertThat(cause.reason()).isEqualTo(Reason.USER_NAMESPACES_REFUSED);
            assertThat(cause.remediation()).contains("/opt/bwrap flags=(unconfined) { userns, }", "apparmor_parser");
        }
    }

    @Test
    void aContainerOnUbuntuIsBlamedBeforeAppArmor() throws IOException {
        write("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n");
        write("proc/self/status", "Seccomp:\t2\n");
        write(".dockerenv", "");
        assertThat(explain("bwrap: No permissions to create new namespace").reason())
                .isEqualTo(Reason.CONTAINER_FORBIDS_NAMESPACES);
    }

    @Test
    void aPodIsNotToldOfDockersOptions() {
        var pod = new Diagnosis(new Machine(root, Map.of("KUBERNETES_SERVICE_HOST", "10.96.0.1")));
        for (String said : new String[] {"bwrap: pivot_root: Operation not permitted", "bwrap: Can't mount proc"}) {
            assertThat(pod.explain(said, Path.of("/opt/bwrap"), "host").remediation())
                    .contains("docs/cluster.md")
                    .doesNotContain("--security-opt");
        }
    }

    @Test
    void aContainerWithNoCgroupIsNotToldToAskSystemd() throws IOException {
        var tree = new MadeUpTree(root);
        tree.version2("/", MadeUpTree.SHARED);
        write(".dockerenv", "");
        try (var cgroups = tree.open(1000)) {
            assertThat(NativeProtections.of(new HostUser(1000, List.of()), cgroups, Start.FORKED, ""))
                    .filteredOn(Protection.Missing.class::isInstance)
                    .singleElement()
                    .asString()
                    .contains("docs/cluster.md")
                    .doesNotContain("systemd-run");
        }
    }

    @Test
    void aSysctlThatIsOffIsNamed() throws IOException {
        write("proc/sys/kernel/unprivileged_userns_clone", "0\n");
        assertThat(explain("bwrap: No permissions to create a new namespace").remediation())
                .contains("sysctl -w kernel.unprivileged_userns_clone=1");
    }

    @Test
    void aShortageIsNotTakenForARule() {
        assertThat(explain("bwrap: Creating new namespace failed: Resource temporarily unavailable")
                        .reason())
                .isEqualTo(Reason.TRIAL_RUN_FAILED);
    }

    @Test
    void rootPicksAUidThatNoUserOrSubordinateRangeHas() throws IOException {
        write("usr/bin/setpriv", "").toFile().setExecutable(true);
        write("proc/self/uid_map", "0 100000 65536\n");
        write("proc/self/gid_map", "0 100000 65536\n");
        write("etc/passwd", "taken:x:60900:0::/:/bin/sh\n");
        write("etc/subuid", "someone:60901:2\n");
        assertThat(HostUser.choose(machine(), 0, Optional.empty()).uid()).isEqualTo(60903);

        write("proc/self/uid_map", "0 1000 1\n");
        assertThatThrownBy(() -> HostUser.choose(machine(), 0, Optional.empty()))
                .hasMessageContaining("--sandbox-uid");
    }

    private NotConfiguredException explain(String said) {
        return new Diagnosis(machine()).explain(said, Path.of("/opt/bwrap"), "host");
    }

    private Machine machine() {
        return new Machine(root, Map.of());
    }

    private Path write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        return Files.writeString(root.resolve(file), text);
    }
}
