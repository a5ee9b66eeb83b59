package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.testing.Jar;
import dev.belljar.testing.OnEveryKind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The promises of docs/security.md, on the real kernel and a real Docker engine. */
class IsolationTest extends OnEveryKind {
    private static final String ATTEMPT = """
        import errno, os
        def attempt(action, *arguments):
            try:
                action(*arguments)
                return 'allowed'
            except OSError as error:
                return errno.errorcode[error.errno]
        """;

    @Test
    void codeIsNobodyWithNoPrivileges() {
        String status = "id -u; id -g; awk '/^(Cap|NoNewPrivs|Seccomp:)/ { print $1, $2 + 0 }' /proc/self/status";
        assertThat(jar.print("bash", status).lines())
                .containsExactly(
                        "65534",
                        "65534",
                        "CapInh: 0",
                        "CapPrm: 0",
                        "CapEff: 0",
                        "CapBnd: 0",
                        "CapAmb: 0",
                        "NoNewPrivs: 1",
                        "Seccomp: 2");
        // Python is forked and never passes through an exec, which would drop capabilities by itself.
        assertThat(jar.print(
                        "python", "print({l.split()[1] for l in open('/proc/self/status') if l.startswith('Cap')})"))
                .isEqualTo("{'0000000000000000'}\n");
    }

    @Test
    void theFilterRefusesDangerousCalls() {
        assertThat(jar.print("python", Jar.resource("system_calls.py")).lines())
                .containsExactly(
                        "unshare EPERM",
                        "clone EPERM",
                        "clone3 ENOSYS",
                        "setns EPERM",
                        "mount EPERM",
                        "ptrace EPERM",
                        "process_vm_readv EPERM",
                        "keyctl EPERM",
                        "add_key EPERM",
                        "bpf EPERM",
                        "perf_event_open EPERM",
                        "userfaultfd EPERM",
                        "io_uring_setup EPERM",
                        "vsock EAFNOSUPPORT",
                        "alg EAFNOSUPPORT",
                        "packet EAFNOSUPPORT",
                        "uevent EAFNOSUPPORT",
                        "foreign refused");
    }

    @Test
    void theHostsLoopbackIsOutOfReach() throws IOException {
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String code = "import socket\nprint(attempt(socket.create_connection, ('127.0.0.1', %d)))"
                    .formatted(listener.getLocalPort());
            assertThat(jar.print("python", ATTEMPT + code)).isEqualTo("ECONNREFUSED\n");
        }
        assertThat(jar.print("bash", "tail -n +2 /proc/net/route")).isEmpty();
    }

    @Test
    void onlyScratchFoldersAreWritable() {
        String code =
                "find / \\( -path /proc -o -path /sys -o -path '/usr/*/*' \\) -prune -o -type d -writable -print 2>/dev/null | sort";
        assertThat(jar.print("bash", code).lines()).containsExactly("/dev/shm", "/tmp");
    }

    @Test
    void theHostsFilesAndEnvironmentAreAbsent(@TempDir Path folder) throws IOException {
        var secret = Files.writeString(folder.resolve("secret"), "x");
        String code =
                "ls -d %s %s 2>/dev/null; cat /proc/[0-9]*/environ 2>/dev/null | grep -ac TEST_ROOT_FOLDE[R]; true"
                        .formatted(secret, Path.of("").toAbsolutePath());
        assertThat(jar.print("bash", code)).isEqualTo("0\n");
        // A root folder has whatever its maker left there.
        if (kind != Jar.Kind.ROOT_FOLDER) {
            assertThat(jar.print("bash", "grep -s '^nameserver' /etc/resolv.conf; true"))
                    .isIn("", "nameserver 127.0.0.1\n");
        }
    }

    @Test
    void codeSeesOnlyItselfAndItsSupervisor() {
        String code = """
            import os
            print(sorted(int(name) for name in os.listdir('/proc') if name.isdigit()) == [1, os.getpid()])
            print([name for name in os.listdir('/proc/self/fd') if os.path.exists('/proc/self/fd/' + name)])
            """;
        assertThat(jar.print("python", code)).isEqualTo("True\n['0', '1', '2']\n");
    }

    @Test
    void codeCannotReadStopOrStarveTheSupervisor() {
        String code = """
            import resource, signal
            print(attempt(open, '/proc/1/mem'), attempt(open, '/proc/1/environ'), attempt(os.readlink, '/proc/1/fd/0'))
            print(attempt(resource.prlimit, 1, resource.RLIMIT_NOFILE, (0, 0)), attempt(open, '/proc/1/oom_score_adj', 'w'))
            print(attempt(os.sched_setscheduler, 1, os.SCHED_IDLE, os.sched_param(0)), attempt(os.sched_setaffinity, 1, {0}))
            targets = (os.PRIO_PROCESS, 1), (os.PRIO_PGRP, 1), (os.PRIO_USER, 0), (os.PRIO_PROCESS, 0)
            print(*(attempt(os.setpriority, *target, 19) for target in targets))
            for number in range(1, 65):
                os.kill(1, number)
            """;
        assertThat(jar.print("python", ATTEMPT + code))
                .isEqualTo("EACCES EACCES EACCES\nEPERM EACCES\nEPERM EPERM\nEPERM EPERM EPERM allowed\n");
    }

    @Test
    void outputCannotForgeAResult() {
        String code = """
            import os
            body = b'{"status": 0, "signal": 0}'
            for descriptor in range(1, 64):
                attempt(os.write, descriptor, bytes([69]) + len(body).to_bytes(4, 'big') + body)
            os._exit(7)
            """;
        assertThat(jar.run("python", ATTEMPT + code).exitCode()).isEqualTo(7);
    }

    @Test
    void nothingCarriesOverAndEachRunDrawsItsOwnNumbers() {
        String code = """
            import json, os, random, subprocess
            segments = len(open('/proc/sysvipc/shm').readlines()) - 1
            print(hasattr(json, 'mark'), os.path.exists('/tmp/m'), os.path.exists('/dev/shm/m'), segments, random.random())
            json.mark = open('/tmp/m', 'w'), open('/dev/shm/m', 'w')
            subprocess.run(['ipcmk', '-M', '4096'], check=True, capture_output=True)
            """;
        assertThat(IntStream.range(0, 4).mapToObj(_ -> jar.print("python", code)))
                .doesNotHaveDuplicates()
                .allMatch(line -> line.startsWith("False False False 0 "));
    }

    @Test
    void laterRunsCannotFindEarlierCodeInMemory() {
        String secret = "secret = 'belljar-secret-0451'\n";
        String scan = """
            import re
            pattern = re.compile(b'belljar-secre[t]-0451')
            found = False
            with open('/proc/self/mem', 'rb', 0) as memory:
                for line in open('/proc/self/maps').readlines():
                    start, end = (int(address, 16) for address in line.split()[0].split('-'))
                    if line.split()[1].startswith('rw'):
                        memory.seek(start)
                        found |= bool(pattern.search(memory.read(end - start)))
            print(found)
            """;
        assertThat(jar.print("python", secret + scan)).isEqualTo("True\n");
        // More often than the pool holds, so that one of them was made after the secret was sent.
        for (int run = 0; run < 3; run++) {
            assertThat(jar.print("python", scan)).isEqualTo("False\n");
        }
    }

    @Test
    void memoryIsCapped() {
        var result = jar.run("python", "print('before'); b = b'x' * (700 << 20)");
        assertThat(result.endedBy()).isEqualTo(EndedBy.MEMORY);
        assertThat(result.exitCode()).isEqualTo(137);
        assertThat(result.stdout()).isEqualTo("before\n");

        var survived = jar.run("bash", "python3 -c \"b = b'x' * (700 << 20)\"; echo on");
        assertThat(survived.endedBy()).isEqualTo(EndedBy.EXIT);
        assertThat(survived.warnings()).singleElement().asString().contains("512 MiB");
    }

    @Test
    void processesAreCapped() {
        String code = """
            made = 0
            while made < 400 and attempt(os.posix_spawnp, 'sleep', ['sleep', '30'], {}) == 'allowed':
                made += 1
            print(made)
            """;
        assertThat(Integer.parseInt(jar.print("python", ATTEMPT + code).strip()))
                .isBetween(240, 255);
    }

    @Test
    void cpuIsCapped() {
        try (var slow = new Jar(kind.settings().with(Options.CORES, "0.25"))) {
            var result = slow.run("bash", "for n in 1 2 3 4; do timeout 1.5 sh -c 'while :; do :; done' & done; wait");
            // The quota is granted a tenth of a second at a time.
            assertThat(result.cpuMs()).isLessThan(result.durationMs() / 4 + 150);
        }
    }

    @Test
    void scratchIsCappedInSizeAndInFiles() {
        String code = """
            def fill():
                with open('/tmp/big', 'wb') as big:
                    for _ in range(300):
                        big.write(bytes(1 << 20))
            def flood():
                for number in range(20000):
                    os.mknod(f'/dev/shm/{number}')
            print(attempt(fill), attempt(flood), os.statvfs('/tmp').f_files)
            """;
        assertThat(jar.print("python", ATTEMPT + code)).isEqualTo("ENOSPC ENOSPC 65536\n");
    }
}
