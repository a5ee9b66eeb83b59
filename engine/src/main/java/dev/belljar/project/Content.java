package dev.belljar.project;

import dev.belljar.core.Mode;
import java.util.Optional;

/**
 * What a file's version holds.
 *
 * @param modeIsExact if not, nobody chose the mode: a file that is replaced keeps its own, and the host's umask applies
 *     to a new one
 */
record Content(String sha256, long size, Mode mode, boolean modeIsExact) {
    Content(String sha256, long size, Mode mode) {
        this(sha256, size, mode, true);
    }

    Content with(Mode exact) {
        return new Content(sha256, size, exact);
    }

    Content withDefault(Mode inexact) {
        return new Content(sha256, size, inexact, false);
    }

    /** As it is to be in the place of the other. */
    Content over(Optional<Content> old) {
        return modeIsExact || old.isEmpty()
                ? this
                : with(mode.isExecutable() ? old.get().mode.asExecutable() : old.get().mode);
    }
}
