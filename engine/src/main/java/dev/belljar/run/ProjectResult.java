package dev.belljar.run;

import dev.belljar.project.ChangedFile;
import java.util.List;

/** What a run on a project returns. Its files are on disk. */
public record ProjectResult(RunResult run, List<ChangedFile> files, List<RunImage> images) {
    public static ProjectResult of(RunResult run) {
        return new ProjectResult(run, List.of(), List.of());
    }

    public ProjectResult with(RunResult changed) {
        return new ProjectResult(changed, files, images);
    }
}
