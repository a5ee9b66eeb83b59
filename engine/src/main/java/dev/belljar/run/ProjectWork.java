package dev.belljar.run;

import dev.belljar.project.Project;
import dev.belljar.project.Removals;
import dev.belljar.project.Selection;

/**
 * The files that a run works on.
 *
 * @param outputs what should exist afterwards; it filters nothing
 */
public record ProjectWork(Project project, Selection inputs, Selection outputs, Removals removals) {}
