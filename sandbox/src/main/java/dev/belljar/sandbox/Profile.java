package dev.belljar.sandbox;

/**
 * All that must be known to make a sandbox ready before its call arrives. Equal profiles share a pool.
 *
 * @param preloaded whether its Python should have the runtime's libraries imported already
 */
public record Profile(
        Language language, Limits limits, String workdir, GuestRuntime runtime, Use use, boolean preloaded) {
    public enum Use {
        /** One program and nothing else. It may get a sandbox with no supervisor, which costs one fork less. */
        PROGRAM,
        /** One program, and also files, further processes and connections. */
        WORKSPACE,
        /** {@link Cell}s in one live interpreter, and files. It is frozen between cells. */
        SESSION
    }

    public boolean session() {
        return use == Use.SESSION;
    }

    /** For a program that is to have files. */
    public Profile withFiles() {
        return new Profile(language, limits, workdir, runtime, session() ? use : Use.WORKSPACE, preloaded);
    }

    public Profile withLimits(Limits other) {
        return new Profile(language, other, workdir, runtime, use, preloaded);
    }

    public Profile withPreloaded(boolean on) {
        return new Profile(language, limits, workdir, runtime, use, on);
    }
}
