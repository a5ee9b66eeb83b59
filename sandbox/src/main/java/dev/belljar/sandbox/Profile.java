package dev.belljar.sandbox;

/**
 * All that must be known to make a sandbox ready before its call arrives. Equal profiles share a pool.
 *
 * @param preloaded whether its Python should have the {@link Libraries} imported already
 * @param session whether it runs {@link Cell}s in one live interpreter, in place of {@link Program}s
 */
public record Profile(Language language, Limits limits, String workdir, boolean preloaded, boolean session) {
    public Profile(Language language, Limits limits, String workdir) {
        this(language, limits, workdir, false, false);
    }

    public Profile asSession() {
        if (language != Language.PYTHON) {
            throw new IllegalStateException("Only Python has sessions");
        }
        return new Profile(language, limits, workdir, preloaded, true);
    }

    /** This profile, preloaded if the code would gain by that. */
    public Profile suiting(String code) {
        return withPreloaded(preloaded || (language == Language.PYTHON && Libraries.suit(code)));
    }

    public Profile withLimits(Limits other) {
        return new Profile(language, other, workdir, preloaded, session);
    }

    Profile withPreloaded(boolean on) {
        return new Profile(language, limits, workdir, on, session);
    }
}
