package dev.belljar.run;

import dev.belljar.attest.Envelope;
import dev.belljar.workspace.versions.ChangedFile;
import java.util.List;
import java.util.Optional;

/**
 * What a run returns. Its files, if it had a project, and its receipt are on disk.
 *
 * @param output both streams in order of arrival, where the job asked for that
 */
public record ProjectResult(
        RunResult run,
        List<ChangedFile> files,
        List<RunImage> images,
        Optional<String> output,
        Optional<Envelope> receipt) {
    public ProjectResult(RunResult run, List<ChangedFile> files, List<RunImage> images) {
        this(run, files, images, Optional.empty(), Optional.empty());
    }

    public static ProjectResult of(RunResult run) {
        return new ProjectResult(run, List.of(), List.of());
    }

    public ProjectResult with(RunResult changed) {
        return new ProjectResult(changed, files, images, output, receipt);
    }
}
