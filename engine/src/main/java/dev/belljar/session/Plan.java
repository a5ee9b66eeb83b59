package dev.belljar.session;

import dev.belljar.project.Selection;
import java.util.Optional;

/**
 * How a call would run, with all that it leaves to its session filled in.
 *
 * @param project present in full mode
 * @param trusted whether a person has confirmed it in advance, with all of its session's calls
 */
public record Plan(Mode mode, Optional<String> project, Selection inputs, boolean trusted) {}
