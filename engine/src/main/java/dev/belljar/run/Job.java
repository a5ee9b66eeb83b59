package dev.belljar.run;

import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;

/**
 * One program, and the kind of sandbox that it needs.
 *
 * @param joinsStreams whether its result also has stdout and stderr as one text
 */
public record Job(Profile profile, Program program, boolean joinsStreams) {
    public Job(Profile profile, Program program) {
        this(profile, program, false);
    }
}
