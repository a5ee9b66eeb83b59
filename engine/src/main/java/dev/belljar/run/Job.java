package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.egress.Access;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * One program, and the kind of sandbox that it needs.
 *
 * @param joinsStreams whether its result also has stdout and stderr as one text
 * @param memory a limit that its caller chose, in place of the profile's
 * @param patient whether it waits for as long as it takes, and is never answered busy. Its caller bounds how many do
 * @param preloadsLibraries whether it may get the image's libraries already imported
 */
public record Job(
        Profile profile,
        Program program,
        boolean joinsStreams,
        Optional<ByteSize> memory,
        boolean patient,
        boolean preloadsLibraries) {
    public Job(Profile profile, Program program) {
        this(profile, program, false);
    }

    public Job(Profile profile, Program program, boolean joinsStreams) {
        this(profile, program, joinsStreams, Optional.empty(), false, true);
    }

    public Job withMemory(Optional<ByteSize> chosen) {
        var differing = chosen.filter(size -> !size.equals(profile.limits().memory()));
        return new Job(profile, program, joinsStreams, differing, patient, preloadsLibraries);
    }

    /** Whether a second run of it would leave no sign of the first. */
    boolean isRepeatable(Access access) {
        return !access.hasEgress() && !profile.isKept() && program.moreStdin().isEmpty();
    }

    Job withFiles() {
        return withProfile(profile.withFiles());
    }

    Job withProfile(Profile other) {
        return new Job(other, program, joinsStreams, memory, patient, preloadsLibraries);
    }

    /** @param mayHaveOwn whether its project may have other versions of the libraries. It is asked only if that matters */
    Job unlessInstalled(BooleanSupplier mayHaveOwn) {
        boolean yields = suited().preload() == Profile.Preload.LIBRARIES && mayHaveOwn.getAsBoolean();
        return yields ? new Job(profile, program, joinsStreams, memory, patient, false) : this;
    }

    /** The kind of sandbox to take for it. */
    Profile suited() {
        if (profile.use() == Profile.Use.LASTING) {
            return sized();
        }
        return preloadsLibraries
                ? Runtimes.suiting(sized(), program.code())
                : sized().withPreload(Profile.Preload.MODULES);
    }

    public Job patiently() {
        return new Job(profile, program, joinsStreams, memory, true, preloadsLibraries);
    }

    /** Its profile, with the memory that it gets. */
    Profile sized() {
        return memory.map(size -> profile.withLimits(profile.limits().withMemory(size)))
                .orElse(profile);
    }
}
