package dev.belljar.record;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.core.Doc;

/** A finished run, and what has since become of its changes. */
public record ListedRun(
        @JsonUnwrapped RunSummary summary,
        @Doc("Whether run_undo has taken it back.") boolean undone,

        @Doc("Whether it has changes that are stored but not applied.")
        boolean setAside) {}
