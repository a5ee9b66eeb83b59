package dev.belljar.sandbox.linux;

import static dev.belljar.sandbox.linux.MadeUpTree.PID;
import static dev.belljar.sandbox.linux.MadeUpTree.SHARED;
import static dev.belljar.sandbox.linux.MadeUpTree.children;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When Belljar asks systemd for a scope, and for what. Two scripts stand in for systemd's tools. */
class SystemdScopeTest {
    private static final int ROOT = 0;
    private static final int USER = 1000;
    private static final String SESSION = "/user.slice/user-1000.slice/session-3.scope";
    private static final String APPS = "/user.slice/user-1000.slice/user@1000.service/app.slice";
    private static final String GRANT = """
            echo "$DBUS_SESSION_BUS_ADDRESS $*" >request
            mkdir sys/fs/cgroup/$8
            echo 0::/$8 >proc/self/cgroup
            cd sys/fs/cgroup/$8
            echo cpu memory pids >cgroup.controllers
            touch cgroup.procs cgroup.subtree_control
            """;

    private final MadeUpTree tree;
    private final Path request;

    SystemdScopeTest(@TempDir Path root) throws IOException {
        tree = new MadeUpTree(root);
        request = root.resolve("request");
        Files.createDirectories(root.resolve("run/systemd/system"));
        tool("systemctl", "echo Delegate=no");
        tool("busctl", GRANT);
    }

    @Test
    void aUserInASessionAsksTheirOwnSystemd() throws IOException {
        var session = tree.version2(SESSION, SHARED);
        assertThat(scopeAskedFor(USER))
                .startsWith("unix:path=/run/user/1000/bus --user ")
                .contains(" fail 3 PIDs au 1 " + PID + " Delegate b true ");
        assertThat(children(session)).isEmpty();
    }

    @Test
    void rootAsksTheSystemAndStaysInItsSlice() throws IOException {
        tree.version2(APPS + "/terminal.service", SHARED);
        assertThat(scopeAskedFor(ROOT))
                .contains(" --system ", " Slice s user-1000.slice ")
                .doesNotContain("BindsTo");
    }

    @Test
    void theChildOfAUsersServiceStaysInItsSliceAndEndsWithIt() throws IOException {
        tree.version2(APPS + "/editor.service", SHARED);
        assertThat(scopeAskedFor(USER))
                .contains(
                        " fail 6 ",
                        " Slice s app.slice ",
                        " BindsTo as 1 editor.service ",
                        " StopPropagatedFrom as 1 editor.service ");
    }

    @Test
    void anOlderSystemdIsAskedAgainWithoutWhatItDoesNotKnow() throws IOException {
        tree.version2(APPS + "/editor.service", SHARED);
        tool("busctl", "case $* in *StopPropagatedFrom*) exit 1;; esac\n" + GRANT);
        assertThat(scopeAskedFor(USER)).contains(" fail 5 ", " BindsTo as 1 editor.service ");
    }

    @Test
    void aScopeThatIsNotDelegatedIsLeftEvenIfBelljarIsAloneInIt() throws IOException {
        var scope = tree.version2(APPS + "/pane.scope", PID);
        assertThat(scopeAskedFor(USER)).contains("StartTransientUnit");
        assertThat(children(scope)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "0, /system.slice/belljar.service, true",
        "0, /system.slice/belljar.service, false",
        "0, /custom.slice/belljar.service, false",
        "1000, /custom.slice/belljar.service, false",
        "1000, " + APPS + "/belljar.service, true"
    })
    void aServiceThatIsNotDelegatedIsNeitherLeftNorRearranged(int uid, String name, boolean alone) throws IOException {
        var service = tree.version2(name, alone ? PID : SHARED);
        assertThat(obstacle(uid)).contains("service whose cgroup is not delegated");
        assertThat(children(service)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, /system.slice/belljar.service, --system", "1000, " + APPS + "/run-1.scope, --user"})
    void aDelegatedUnitIsUsedAsItIs(int uid, String name, String manager) throws IOException {
        tool(
                "systemctl",
                "[ $1 = %s ] && [ $5 = %s ] && echo Delegate=yes"
                        .formatted(manager, Path.of(name).getFileName()));
        assertUsed(tree.version2(name, PID), uid);
    }

    @Test
    void aServiceUserWhoMayWriteToTheCgroupNeedNotAsk() throws IOException {
        tool("systemctl", "exit 1");
        assertUsed(tree.version2("/system.slice/belljar.service", PID), USER);
    }

    @ParameterizedTest
    @CsvSource({"memory.max, 1073741824", "memory.high, 1073741824", "cpu.max, 50000 100000"})
    void aScopeWithLimitsIsNotEscaped(String file, String limit) throws IOException {
        tree.version2(SESSION, SHARED);
        tree.write("sys/fs/cgroup" + SESSION + "/" + file, limit);
        assertThat(obstacle(USER)).contains("has limits");
    }

    @Test
    void systemdsRefusalIsTheObstacle() throws IOException {
        tree.version2(SESSION, SHARED);
        tool("busctl", "echo Failed to connect to bus >&2; exit 1");
        assertThat(obstacle(USER)).contains("lingering", "Failed to connect to bus");
    }

    private void assertUsed(Path cgroup, int uid) {
        try (var cgroups = tree.open(uid)) {
            assertThat(cgroups.child().distinctFolders()).singleElement().matches(each -> each.startsWith(cgroup));
        }
    }

    private String scopeAskedFor(int uid) throws IOException {
        try (var cgroups = tree.open(uid)) {
            assertThat(cgroups.controls(Controller.MEMORY))
                    .as(cgroups.obstacle())
                    .isTrue();
        }
        return Files.readString(request);
    }

    private String obstacle(int uid) {
        try (var cgroups = tree.open(uid)) {
            assertThat(cgroups.controls(Controller.MEMORY)).isFalse();
            assertThat(request).doesNotExist();
            return cgroups.obstacle();
        }
    }

    private void tool(String name, String script) throws IOException {
        var file = tree.write("usr/bin/" + name, "#!/bin/sh\ncd \"${0%/usr/bin/*}\"\n" + script);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }
}
