package dev.belljar.sandbox;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * The system-call filter, as classic BPF for each supported machine. It closes the doors that have most often led into
 * the kernel, and answers with the error that makes an ordinary program carry on another way.
 */
final class SeccompFilter {
    private static final int EPERM = 1;
    private static final int ENOSYS = 38;
    private static final int EAFNOSUPPORT = 97;

    private static final int ABSENT = -1;

    /** A system call's numbers on x86-64 and on arm64. */
    private record Call(String name, int amd64, int arm64) {}

    private static final List<Call> FORBIDDEN = List.of(
            // Namespaces and mounts.
            new Call("setns", 308, 268),
            new Call("mount", 165, 40),
            new Call("umount2", 166, 39),
            new Call("pivot_root", 155, 41),
            new Call("chroot", 161, 51),
            new Call("open_tree", 428, 428),
            new Call("move_mount", 429, 429),
            new Call("fsopen", 430, 430),
            new Call("fsconfig", 431, 431),
            new Call("fsmount", 432, 432),
            new Call("fspick", 433, 433),
            new Call("mount_setattr", 442, 442),
            new Call("open_by_handle_at", 304, 265),
            // Other processes' memory and descriptors.
            new Call("ptrace", 101, 117),
            new Call("process_vm_readv", 310, 270),
            new Call("process_vm_writev", 311, 271),
            new Call("kcmp", 312, 272),
            new Call("pidfd_getfd", 438, 438),
            new Call("process_madvise", 440, 440),
            // Kernel services that namespaces do not divide.
            new Call("add_key", 248, 217),
            new Call("request_key", 249, 218),
            new Call("keyctl", 250, 219),
            new Call("bpf", 321, 280),
            new Call("perf_event_open", 298, 241),
            new Call("userfaultfd", 323, 282),
            new Call("io_uring_setup", 425, 425),
            new Call("io_uring_enter", 426, 426),
            new Call("io_uring_register", 427, 427),
            new Call("fanotify_init", 300, 262),
            new Call("syslog", 103, 116),
            new Call("quotactl", 179, 60),
            new Call("quotactl_fd", 443, 443),
            new Call("modify_ldt", 154, ABSENT),
            new Call("uselib", 134, ABSENT),
            // These need capabilities anyway; the filter is a second lock.
            new Call("init_module", 175, 105),
            new Call("finit_module", 313, 273),
            new Call("delete_module", 176, 106),
            new Call("kexec_load", 246, 104),
            new Call("kexec_file_load", 320, 294),
            new Call("reboot", 169, 142),
            new Call("swapon", 167, 224),
            new Call("swapoff", 168, 225),
            new Call("acct", 163, 89),
            new Call("iopl", 172, ABSENT),
            new Call("ioperm", 173, ABSENT));

    private static final Call CLONE = new Call("clone", 56, 220);
    private static final Call CLONE3 = new Call("clone3", 435, 435);
    private static final Call UNSHARE = new Call("unshare", 272, 97);
    private static final Call SOCKET = new Call("socket", 41, 198);
    private static final Call SOCKETPAIR = new Call("socketpair", 53, 199);
    private static final Call SETPRIORITY = new Call("setpriority", 141, 140);
    private static final Call IOPRIO_SET = new Call("ioprio_set", 251, 30);

    /** These take a pid first, and need no more than the same uid, which the supervisor has. */
    private static final List<Call> AIMED = List.of(
            new Call("prlimit64", 302, 261),
            new Call("sched_setparam", 142, 118),
            new Call("sched_setscheduler", 144, 119),
            new Call("sched_setaffinity", 203, 122),
            new Call("sched_setattr", 314, 274));

    private static final int SUPERVISOR = 1;
    private static final int PRIO_USER = 2;
    private static final int IOPRIO_WHO_USER = 3;

    /** fchmodat2. Later calls have not been weighed, and x32 calls have far higher numbers. */
    private static final int LAST_KNOWN_CALL = 452;

    private static final int NAMESPACE_FLAGS = 0x7E02_0000;
    /** In clone's flags this bit is part of the exit signal, so only unshare can ask for a time namespace. */
    private static final int CLONE_NEWTIME = 0x80;

    private static final int AF_UNIX = 1;
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int AF_NETLINK = 16;
    private static final int NETLINK_ROUTE = 0;

    // Offsets in struct seccomp_data. Both machines are little-endian, so an argument begins with its low word.
    private static final int NUMBER = 0;
    private static final int ARCHITECTURE = 4;
    private static final int FIRST_ARGUMENT = 16;
    private static final int SECOND_ARGUMENT = 24;
    private static final int THIRD_ARGUMENT = 32;

    private static final int LOAD = 0x20;
    private static final int IF_EQUAL = 0x15;
    private static final int IF_ABOVE = 0x25;
    private static final int IF_ANY_BIT = 0x45;
    private static final int RETURN = 0x06;
    private static final int INSTRUCTION_SIZE = 8;

    /** In hexadecimal, by the machine's name in uname. */
    static final Map<String, String> BY_MACHINE = Map.of(
            "x86_64", HexFormat.of().formatHex(program(0xC000_003E, Call::amd64)),
            "aarch64", HexFormat.of().formatHex(program(0xC000_00B7, Call::arm64)));

    private SeccompFilter() {}

    private static byte[] program(int architecture, ToIntFunction<Call> number) {
        return join(
                load(ARCHITECTURE),
                unless(IF_EQUAL, architecture, refuse(ENOSYS)),
                load(NUMBER),
                when(IF_ABOVE, LAST_KNOWN_CALL, refuse(ENOSYS)),
                // Its flags lie in memory, where a filter cannot see them. The C library falls back to clone.
                when(IF_EQUAL, number.applyAsInt(CLONE3), refuse(ENOSYS)),
                when(IF_EQUAL, number.applyAsInt(CLONE), refuseFlags(NAMESPACE_FLAGS)),
                when(IF_EQUAL, number.applyAsInt(UNSHARE), refuseFlags(NAMESPACE_FLAGS | CLONE_NEWTIME)),
                when(IF_EQUAL, number.applyAsInt(SOCKET), ordinarySocketsOnly()),
                when(IF_EQUAL, number.applyAsInt(SOCKETPAIR), ordinarySocketsOnly()),
                when(IF_EQUAL, number.applyAsInt(SETPRIORITY), spareTheSupervisorsPriority(PRIO_USER)),
                when(IF_EQUAL, number.applyAsInt(IOPRIO_SET), spareTheSupervisorsPriority(IOPRIO_WHO_USER)),
                forEach(AIMED, number, join(load(FIRST_ARGUMENT), when(IF_EQUAL, SUPERVISOR, refuse(EPERM)), allow())),
                forEach(FORBIDDEN, number, refuse(EPERM)),
                allow());
    }

    private static byte[] forEach(List<Call> calls, ToIntFunction<Call> number, byte[] verdict) {
        return join(calls.stream()
                .mapToInt(number)
                .filter(each -> each != ABSENT)
                .mapToObj(each -> when(IF_EQUAL, each, verdict))
                .toArray(byte[][]::new));
    }

    /** The call takes a kind of target and then its number, which is 1 for the supervisor and for its group. */
    private static byte[] spareTheSupervisorsPriority(int wholeUser) {
        return join(
                load(FIRST_ARGUMENT),
                when(IF_EQUAL, wholeUser, refuse(EPERM)),
                load(SECOND_ARGUMENT),
                when(IF_EQUAL, SUPERVISOR, refuse(EPERM)),
                allow());
    }

    private static byte[] refuseFlags(int flags) {
        return join(load(FIRST_ARGUMENT), when(IF_ANY_BIT, flags, refuse(EPERM)), allow());
    }

    /** Other families reach past the network namespace, as AF_VSOCK does, or load kernel modules. */
    private static byte[] ordinarySocketsOnly() {
        return join(
                load(FIRST_ARGUMENT),
                when(IF_EQUAL, AF_UNIX, allow()),
                when(IF_EQUAL, AF_INET, allow()),
                when(IF_EQUAL, AF_INET6, allow()),
                when(IF_EQUAL, AF_NETLINK, load(THIRD_ARGUMENT), when(IF_EQUAL, NETLINK_ROUTE, allow())),
                refuse(EAFNOSUPPORT));
    }

    private static byte[] when(int test, int value, byte[]... steps) {
        byte[] body = join(steps);
        return join(instruction(test, 0, body.length / INSTRUCTION_SIZE, value), body);
    }

    private static byte[] unless(int test, int value, byte[] body) {
        return join(instruction(test, body.length / INSTRUCTION_SIZE, 0, value), body);
    }

    private static byte[] load(int offset) {
        return instruction(LOAD, 0, 0, offset);
    }

    private static byte[] allow() {
        return instruction(RETURN, 0, 0, 0x7FFF_0000);
    }

    private static byte[] refuse(int error) {
        return instruction(RETURN, 0, 0, 0x0005_0000 | error);
    }

    private static byte[] instruction(int operation, int skipIfTrue, int skipIfFalse, int value) {
        return ByteBuffer.allocate(INSTRUCTION_SIZE)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort((short) operation)
                .put((byte) skipIfTrue)
                .put((byte) skipIfFalse)
                .putInt(value)
                .array();
    }

    private static byte[] join(byte[]... parts) {
        var joined = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            joined.writeBytes(part);
        }
        return joined.toByteArray();
    }
}
