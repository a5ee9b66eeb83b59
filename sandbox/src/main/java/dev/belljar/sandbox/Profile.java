package dev.belljar.sandbox;

import java.util.Optional;

/**
 * All that must be known to make a sandbox ready before its call arrives. Equal profiles share a pool.
 */
public record Profile(
        Language language,
        Limits limits,
        String workdir,
        GuestRuntime runtime,
        Use use,
        Preload preload,
        Optional<Tunnel.Entrance> tunnel) {
    public enum Use {
        /** One program and nothing else. It may get a sandbox with no supervisor, which costs one fork less. */
        PROGRAM,
        /** One program, and also files, further processes and connections. */
        WORKSPACE,
        /** {@link Cell}s in one live interpreter, and files. It is frozen between cells. */
        SESSION,
        /** {@link Command}s, the runtime's helpers, connections and files. Its processes run between calls. */
        LASTING,
        /** Files alone, for a {@link Volume}. No code runs in it. */
        VOLUME
    }

    /** What its Python should have imported already. Each step makes a fork slower, and an import quicker. */
    public enum Preload {
        NOTHING,
        /** The runtime's standard modules. */
        MODULES,
        /** Those, and as many of the runtime's libraries as the image has. */
        LIBRARIES
    }

    public Profile(Language language, Limits limits, String workdir, GuestRuntime runtime, Use use, Preload preload) {
        this(language, limits, workdir, runtime, use, preload, Optional.empty());
    }

    public boolean session() {
        return use == Use.SESSION;
    }

    /** Whether it serves more than one call. */
    public boolean isKept() {
        return use == Use.SESSION || use == Use.LASTING;
    }

    /** For a program that is to have files. */
    public Profile withFiles() {
        return new Profile(language, limits, workdir, runtime, isKept() ? use : Use.WORKSPACE, preload, tunnel);
    }

    Profile withUse(Use other) {
        return new Profile(language, limits, workdir, runtime, other, preload, tunnel);
    }

    public Profile withLimits(Limits other) {
        return new Profile(language, other, workdir, runtime, use, preload, tunnel);
    }

    public Profile withPreload(Preload other) {
        return new Profile(language, limits, workdir, runtime, use, other, tunnel);
    }

    /** A tunnel needs a supervisor. */
    public Profile withTunnel(Tunnel.Entrance entrance) {
        var supervised = use == Use.PROGRAM ? Use.WORKSPACE : use;
        return new Profile(language, limits, workdir, runtime, supervised, preload, Optional.of(entrance));
    }
}
