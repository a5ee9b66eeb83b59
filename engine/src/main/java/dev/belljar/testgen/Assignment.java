package dev.belljar.testgen;

import dev.belljar.project.Project;
import dev.belljar.project.ProjectPath;
import dev.belljar.project.Selection;
import java.time.Duration;
import java.util.Optional;

/**
 * What to make tests for.
 *
 * @param function empty for all of the file's
 * @param testsEach the most tests for one function
 * @param inputs what the sandbox gets besides the source; empty for as much of the project as fits
 */
public record Assignment(
        Project project,
        ProjectPath source,
        Optional<String> function,
        int testsEach,
        Optional<Selection> inputs,
        Duration timeout) {}
