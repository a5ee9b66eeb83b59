package dev.belljar.upkeep;

import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Progress;
import dev.belljar.store.StoreMove;
import dev.belljar.workspace.versions.VersionsAudit;

/** Moves a data directory's state to PostgreSQL and S3, with fsck's checks before and after. */
public final class Migrate {
    /**
     * How it went.
     *
     * @param moved false if the state was there already, or is damaged
     */
    public record Outcome(boolean moved, Fsck.Checked checked) {}

    private Migrate() {}

    public static Outcome run(Settings settings, Findings findings, Progress progress) {
        if (settings.find(StorageOptions.DATABASE).isEmpty()
                && settings.find(StorageOptions.BLOBS).isEmpty()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "Say where the state is to go: --database postgresql://..., --blobs s3://..., or both.");
        }
        try (var move = StoreMove.begin(settings)) {
            move.requireRoom();
            progress.report("Checking the state.");
            var before = Fsck.check(move.source(), settings, findings);
            if (before.damage() > 0) {
                return new Outcome(false, before);
            }
            if (!move.isNeeded()) {
                // An earlier move may have been cut short in its last step.
                move.finish();
                return new Outcome(false, before);
            }
            noteLongPaths(move, findings);
            move.copy(progress);
            progress.report("Checking the copy.");
            var after = Fsck.check(move.target(), settings, findings);
            if (after.damage() == 0) {
                move.finish();
                move.target().blobs().objection().ifPresent(findings::note);
            }
            return new Outcome(after.damage() == 0, after);
        }
    }

    /** PostgreSQL takes those that it can compress, and does not say which one it could not. */
    private static void noteLongPaths(StoreMove move, Findings findings) {
        int most = move.target().longestPath();
        if (most < move.source().longestPath()) {
            var _ = move.source().read(handle -> {
                new VersionsAudit(handle)
                        .pathsLongerThan(
                                most,
                                file -> findings.note("The path " + file + " has more than " + most
                                        + " bytes, so it can get no new version in PostgreSQL. If the move fails at"
                                        + " an index row's size, save that project's files and erase it."));
                return most;
            });
        }
    }
}
