package dev.belljar.run;

import dev.belljar.project.Project;
import dev.belljar.project.Selection;

/**
 * The files that a run works on.
 *
 * @param outputs what should exist afterwards; it filters nothing
 */
public record ProjectWork(Project project, Selection inputs, Selection outputs, boolean readOnly) {
    public ProjectWork(Project project, Selection inputs, Selection outputs) {
        this(project, inputs, outputs, false);
    }

    /** The files go in, and nothing comes back. */
    public static ProjectWork readOnly(Project project, Selection inputs) {
        return new ProjectWork(project, inputs, Selection.NONE, true);
    }
}
