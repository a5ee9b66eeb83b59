package dev.belljar.run;

import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.PathSelection;

/**
 * The files that a run works on.
 *
 * @param outputs what should exist afterwards; it filters nothing
 */
public record ProjectWork(Project project, PathSelection inputs, PathSelection outputs, boolean readOnly) {
    public ProjectWork(Project project, PathSelection inputs, PathSelection outputs) {
        this(project, inputs, outputs, false);
    }

    /** The files go in, and nothing comes back. */
    public static ProjectWork readOnly(Project project, PathSelection inputs) {
        return new ProjectWork(project, inputs, PathSelection.NONE, true);
    }
}
