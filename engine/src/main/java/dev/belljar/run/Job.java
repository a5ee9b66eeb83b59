package dev.belljar.run;

import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;

/** One program, and the kind of sandbox that it needs. */
public record Job(Profile profile, Program program) {}
