package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import java.util.Optional;

/**
 * One program, and the kind of sandbox that it needs.
 *
 * @param joinsStreams whether its result also has stdout and stderr as one text
 * @param memory a limit that its caller chose, in place of the profile's
 * @param patient whether it waits for as long as it takes, and is never answered busy. Its caller bounds how many do
 */
public record Job(Profile profile, Program program, boolean joinsStreams, Optional<ByteSize> memory, boolean patient) {
    public Job(Profile profile, Program program) {
        this(profile, program, false);
    }

    public Job(Profile profile, Program program, boolean joinsStreams) {
        this(profile, program, joinsStreams, Optional.empty(), false);
    }

    public Job withMemory(Optional<ByteSize> chosen) {
        var differing = chosen.filter(size -> !size.equals(profile.limits().memory()));
        return new Job(profile, program, joinsStreams, differing, patient);
    }

    /** Whether a second run of it would leave no sign of the first. */
    boolean isRepeatable() {
        return !profile.session() && program.moreStdin().isEmpty();
    }

    Job withFiles() {
        return new Job(profile.withFiles(), program, joinsStreams, memory, patient);
    }

    public Job patiently() {
        return new Job(profile, program, joinsStreams, memory, true);
    }

    /** Its profile, with the memory that it gets. */
    Profile sized() {
        return memory.map(size -> profile.withLimits(profile.limits().withMemory(size)))
                .orElse(profile);
    }
}
