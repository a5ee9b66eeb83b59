package dev.belljar.run;

import dev.belljar.attest.Envelope;
import java.util.List;
import java.util.Optional;
import dev.belljar.project.ChangedFile;
/** What a run returns. Its files, if it had a project, and its receipt are on disk. */
public record ProjectResult(RunResult run, List<ChangedFile> files, List<RunImage> images, Optional<Envelope> receipt) {
    public ProjectResult(RunResult run, List<ChangedFile> files, List<RunImage> images) {
        this(run, files, images, Optional.empty());
    }

    public static ProjectResult of(RunResult run) {
        return new ProjectResult(run, List.of(), List.of());
    }

    public ProjectResult with(RunResult changed) {
        return new ProjectResult(changed, files, images, receipt);
    }

    ProjectResult signed(Optional<Envelope> envelope) {
        return new ProjectResult(run, files, images, envelope);
    }
}
