package dev.belljar.sandbox;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A started guest as its back end hands it over: a byte stream, a kill switch and usage figures. */
public interface Guest extends AutoCloseable {
    /** What the supervisor must do for itself, because its back end has not. */
    enum Duty {
        /** Mount its own /proc, /dev/pts and scratch folders. It starts with the capabilities for that. */
        MOUNT,
        /** Stand in for cgroups with rlimits. */
        RLIMITS,
        /** Report the counters of the cgroup that it sees under /sys/fs/cgroup, which {@link #usage} cannot read. */
        METER,
        /** End itself once a call is overdue, since the kill switch goes through a daemon that may have died. */
        BACKSTOP
    }

    /** A mount of a working directory that lies in no namespace. It keeps the files in memory until it is closed. */
    interface DetachedMount extends AutoCloseable {
        @Override
        void close();
    }

    Set<Duty> duties();

    /** Right after the set-up: gives it the mount, if any, and takes a clone of the one that it then has. */
    default DetachedMount exchangeMount(Optional<DetachedMount> given) throws IOException {
        throw new IOException("this back end has no volumes");
    }

    /** Namespaces, as in "net:[4026531840]", that the guest must find itself outside of. Empty where they are unknown. */
    default List<String> hostNamespaces() {
        return List.of();
    }

    /** Whether it is a fork of a template, and so has all of its source already. */
    default boolean isForked() {
        return false;
    }

    /** If it has no supervisor: itself, once it has been sent its set-up and says that it is ready. */
    default Optional<Worker> awaitLoneWorker(int exitToken) throws IOException {
        return Optional.empty();
    }

    /** From the supervisor. A read blocks, and ends promptly once the guest is dead or killed. */
    InputStream output();

    /** To the supervisor. A write may block, and fails promptly once the guest is dead or killed. */
    OutputStream input();

    /** For a guest that is waiting: false once it is known to have ended. It answers at once, from what is already known. */
    boolean isAlive();

    /** For a guest that has died: whether what it ran in has died too, which would explain that. It may wait briefly. */
    default boolean lostItsHost() {
        return false;
    }

    /** Sends SIGKILL to the whole sandbox, whatever state it is in. From any thread, any number of times. */
    void kill();

    /**
     * The counters as seen from outside. With {@link Duty#METER} this is asked only after the supervisor has died, to
     * learn whether memory was the cause.
     */
    Usage usage();

    /** In bytes, with its scratch files. It answers at once: with zero where that is unknown, or once it has gone. */
    default long memoryInUse() {
        return 0;
    }

    /** The CPU time so far, as seen from outside while the guest runs. It may block. */
    default Optional<Duration> cpuSoFar() {
        return usage().cpu();
    }

    /** As seen from outside. Where that is empty, the supervisor is asked. */
    default Optional<Load> load() {
        return Optional.empty();
    }

    /** The last few kilobytes that the launcher or the interpreter wrote to stderr, to explain a failed start. */
    String diagnostics();

    /** Kills the sandbox, waits until it is gone and removes what was made for it. May be called more than once. */
    @Override
    void close();
}
