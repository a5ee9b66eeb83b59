package dev.belljar.testgen;

import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectPath;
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
        Optional<PathSelection> inputs,
        Duration timeout) {}
