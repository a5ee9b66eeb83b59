package dev.belljar.sandbox.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Mount;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Starts the guest's Python under bubblewrap: an empty root, then what the image and the limits add. */
record Bubblewrap(Path program, HostUser user, View view, Spawner spawner) {
    private static final int OPTIONS_DESCRIPTOR = 3;
    private static final List<String> DEVICES = List.of("null", "zero", "full", "random", "urandom", "tty");
    private static final List<String> STANDARD_STREAMS = List.of("stdin", "stdout", "stderr");

    /** Returns once bubblewrap is in the cgroup and on its way. The guest's stdin and stdout are {@code stream}. */
    Launched launch(Start start, Limits limits, Cgroup cgroup, Descriptor stream) throws IOException {
        var command = new ArrayList<>(user.prefix());
        command.addAll(List.of(program.toString(), "--args", Integer.toString(OPTIONS_DESCRIPTOR), "--"));
        command.addAll(GuestProgram.command(view.python()));

        var texts = new ArrayList<String>();
        var options = options(start, limits, texts);
        texts.addFirst(String.join("\0", options) + "\0");

        var feeds = new ArrayList<UnixSocket.Pair>();
        var errors = UnixSocket.pair();
        Launched launched = null;
        try {
            var descriptors = new ArrayList<>(List.of(stream, stream, errors.far()));
            for (var _ : texts) {
                feeds.add(UnixSocket.pair());
                descriptors.add(feeds.getLast().far());
            }
            launched = new Launched(spawner.spawn(command, descriptors), errors.near());
            errors.far().close();
            feeds.forEach(feed -> feed.far().close());
            // Bubblewrap does nothing until it has read its options, so it makes no namespace outside the cgroup.
            cgroup.add(launched.pid());
            for (int index = texts.size() - 1; index >= 0; index--) {
                feeds.get(index).near().output().write(texts.get(index).getBytes(UTF_8));
            }
            return launched;
        } catch (IOException e) {
            if (launched == null) {
                errors.near().close();
                throw e;
            }
            // Killed before its options end, so that it cannot start on half of them.
            try (var failed = launched) {
                throw new IOException(e.getMessage() + ". " + failed.diagnostics(), e);
            }
        } finally {
            errors.far().close();
            for (var feed : feeds) {
                feed.far().close();
                feed.near().close();
            }
        }
    }

    /** @param texts gains the made-up files, which bubblewrap reads from the descriptors after that of the options */
    private List<String> options(Start start, Limits limits, List<String> texts) {
        var options = new ArrayList<String>();
        String nobody = Integer.toString(GuestProgram.NOBODY);
        add(options, "--unshare-user", "--uid", nobody, "--gid", nobody);
        add(
                options,
                "--unshare-pid",
                "--unshare-net",
                "--unshare-ipc",
                "--unshare-uts",
                "--hostname",
                GuestProgram.HOSTNAME);
        add(options, "--as-pid-1", "--die-with-parent", "--new-session", "--chdir", "/");
        // A template's forks each join a cgroup beside its own, and only then make that namespace.
        if (start != Start.FORKED) {
            add(options, "--unshare-cgroup");
        }
        add(options, "--proc", "/proc");
        if (start == Start.BARE) {
            mountEverything(options, limits);
        } else {
            leaveMountsToTheGuest(options, limits);
        }
        for (var entry : view.entries()) {
            if (Mount.isScratch(entry.target(), limits)) {
                continue;
            }
            switch (entry) {
                case View.Bind(var source, var target) -> add(options, "--ro-bind", source.toString(), target);
                case View.Link(var target, var pointsTo) -> add(options, "--symlink", pointsTo, target);
                case View.Cover(var target) -> add(options, "--tmpfs", target, "--remount-ro", target);
                case View.Text(var target, var content, var over) -> {
                    texts.add(content);
                    add(
                            options,
                            over ? "--ro-bind-data" : "--file",
                            Integer.toString(OPTIONS_DESCRIPTOR + texts.size()),
                            target);
                }
            }
        }
        if (Mount.hasWork(limits) && view.entries().stream().noneMatch(Bubblewrap::hidesAlias)) {
            add(options, "--symlink", Mount.WORK, Mount.ALIAS);
        }
        add(options, "--remount-ro", "/");
        add(options, "--setenv", "PATH", view.searchPath());
        GuestProgram.environment(limits).forEach((name, value) -> add(options, "--setenv", name, value));
        return options;
    }

    private static boolean hidesAlias(View.Entry entry) {
        return Path.of(entry.target()).startsWith(Mount.ALIAS)
                || Path.of(Mount.ALIAS).startsWith(entry.target());
    }

    /** Bubblewrap cannot cap a tmpfs's inodes, and a fork needs mounts of its own anyway: see guest/belljar_guest/confine.py. */
    private static void leaveMountsToTheGuest(List<String> options, Limits limits) {
        // They count only in the sandbox's own user namespace, and the guest drops them before it reads any code.
        add(options, "--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_NET_ADMIN", "--cap-add", "CAP_SETPCAP");
        DEVICES.forEach(name -> add(options, "--dev-bind", "/dev/" + name, "/dev/" + name));
        STANDARD_STREAMS.forEach(
                name -> add(options, "--symlink", "/proc/self/fd/" + STANDARD_STREAMS.indexOf(name), "/dev/" + name));
        add(
                options,
                "--symlink",
                "/proc/self/fd",
                "/dev/fd",
                "--symlink",
                "pts/ptmx",
                "/dev/ptmx",
                "--dir",
                "/dev/pts");
        limits.scratch().forEach(scratch -> add(options, "--dir", scratch.path()));
        if (Mount.isScratch(Mount.ROOT, limits)) {
            // An overlay acts with its maker's rights, and closes its own work folder.
            add(options, "--cap-add", "CAP_DAC_OVERRIDE", "--dir", "/.layer", "--dir", "/.skeleton", "--dir", "/tmp");
        }
    }

    private static void mountEverything(List<String> options, Limits limits) {
        add(options, "--dev", "/dev");
        for (var mount : Mount.of(limits)) {
            String path = mount.path();
            switch (mount.kind()) {
                case PROC, TERMINALS -> {} // They come with --proc and --dev.
                case MASKED_FILE -> add(options, "--dev-bind", "/dev/null", path);
                case MASKED_FOLDER -> add(options, "--tmpfs", path, "--remount-ro", path);
                case SCRATCH -> {
                    long size = Objects.requireNonNull(mount.scratch()).size().bytes();
                    add(options, "--perms", "1777", "--size", Long.toString(size), "--tmpfs", path);
                }
            }
        }
        add(options, "--remount-ro", "/dev/pts", "--remount-ro", "/dev");
    }

    private static void add(List<String> options, String... words) {
        options.addAll(List.of(words));
    }
}
