package dev.belljar.session;

import dev.belljar.workspace.path.PathSelection;
import java.util.Optional;

/**
 * How a call would run, with all that it leaves to its session filled in.
 *
 * @param project present in full mode
 * @param trusted whether a person has confirmed it in advance, with all of its session's calls
 */
public record CallPlan(SessionMode mode, Optional<String> project, PathSelection inputs, boolean trusted) {}
