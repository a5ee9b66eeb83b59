package dev.belljar.sandbox.linux;

import dev.belljar.core.ByteSize;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.BackendProvider;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Brings up the native back end, in the best way that passes a trial run on this machine.
 *
 * @param image asked at each attempt. The host image if empty, and only that one takes {@code python} and {@code node}
 * @param secrets Belljar's own state and settings, which no sandbox may see
 * @param signingKey the operator's, if any. An image that would show it is refused
 */
public record NativeProvider(
        Supplier<Optional<RootFolder>> image,
        Optional<Path> python,
        Optional<Path> node,
        List<Path> secrets,
        Optional<Path> signingKey,
        boolean fork,
        Optional<Integer> sandboxUid,
        ByteSize totalMemory)
        implements BackendProvider {
    public NativeProvider(
            Optional<Path> rootFolder,
            Optional<Path> python,
            Optional<Path> node,
            List<Path> secrets,
            boolean fork,
            Optional<Integer> sandboxUid,
            ByteSize totalMemory) {
        this(
                () -> rootFolder.map(root -> new RootFolder(root.toString(), root, Optional::empty)),
                python,
                node,
                secrets,
                Optional.empty(),
                fork,
                sandboxUid,
                totalMemory);
    }

    /** Links the C library now, which the first back end would wait for. */
    public static void link() {
        if (System.getProperty("os.name").equals("Linux")) {
            try (var arena = Arena.ofConfined()) {
                Libc.raw("strlen", arena.allocateFrom("").address());
            }
        }
    }

    @Override
    public String name() {
        return "native";
    }

    @Override
    public Backend open(Trial trial) {
        requireSupportedSystem();
        var machine = Machine.current();
        var diagnosis = new Diagnosis(machine);
        var program = machine.program("bwrap").orElseThrow(diagnosis::noBubblewrap);
        int uid = (int) Libc.raw("geteuid");
        var user = HostUser.choose(machine, uid, sandboxUid);
        var view = view();

        String said = "";
        for (var start : fork ? List.of(Start.values()) : List.of(Start.SEPARATE, Start.BARE)) {
            var bubblewrap = reachable(new Bubblewrap(program, user, view, new Spawner()));
            var cgroups = Cgroups.open(machine, uid, totalMemory);
            var backend =
                    new NativeBackend(bubblewrap, cgroups, start, NativeProtections.of(user, cgroups, start, said));
            try {
                trial.run(backend);
                return backend;
            } catch (IOException e) {
                backend.close();
                String words = String.valueOf(e.getMessage()).strip();
                // Bubblewrap before 0.7 cannot try the last way, which tells nothing of why the others failed.
                if (start != Start.BARE || !words.contains("Unknown option")) {
                    said = words;
                }
            } catch (RuntimeException e) {
                backend.close();
                throw e;
            }
        }
        throw diagnosis.explain(said, program, view.name());
    }

    private static void requireSupportedSystem() {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch");
        if (!system.equals("Linux") || !Set.of("amd64", "aarch64").contains(processor)) {
            throw new NotConfiguredException(
                    Reason.UNSUPPORTED_SYSTEM,
                    "The native back end needs Linux on x86-64 or arm64, and this is " + system + " on " + processor
                            + ".",
                    "Use --backend docker.");
        }
    }

    private View view() {
        var rootFolder = image.get();
        try {
            var view = rootFolder.isPresent() ? Views.folder(rootFolder.get()) : Views.host(python, node);
            if (signingKey.isPresent()) {
                Views.requireUnseen(view, signingKey.get());
            }
            return Views.hiding(view, secrets);
        } catch (IOException e) {
            throw new NotConfiguredException(
                    Reason.IMAGE_UNAVAILABLE,
                    "The image cannot be read: " + e + ".",
                    "Check its path and its permissions.");
        }
    }

    /** Gives each part of the image that the sandbox's uid cannot walk to a path that it can. */
    private static Bubblewrap reachable(Bubblewrap plain) {
        var entries = new ArrayList<View.Entry>();
        try {
            for (var entry : plain.view().entries()) {
                entries.add(
                        entry instanceof View.Bind(var source, var target)
                                        && !plain.user().canReach(source)
                                ? new View.Bind(plain.spawner().expose(source), target)
                                : entry);
            }
        } catch (IOException e) {
            plain.spawner().close();
            throw new NotConfiguredException(
                    Reason.IMAGE_UNAVAILABLE,
                    "The image lies under a folder that is closed to the sandbox's uid, and cannot be mounted elsewhere: "
                            + e.getMessage() + ".",
                    "Move it to a folder that every user may enter, such as /opt.");
        }
        return new Bubblewrap(plain.program(), plain.user(), plain.view().withEntries(entries), plain.spawner());
    }
}
