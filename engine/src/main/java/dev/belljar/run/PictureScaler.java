package dev.belljar.run;

import dev.belljar.admission.Permit;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Mode;
import dev.belljar.picture.Picture;
import dev.belljar.picture.PictureException;
import dev.belljar.record.RunOrder;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.StagedFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Fits the pictures of one call in its reply. One that is too large goes to {@code runtimes/pictures.py}, in a sandbox
 * that has nothing else, so a picture that takes over its decoder can spoil only itself.
 */
public final class PictureScaler {
    private static final Duration TIME_FOR_ONE = Duration.ofSeconds(15);
    private static final Duration TIME_FOR_ALL = Duration.ofSeconds(45);

    /** One byte more shows that a picture is too long. */
    private static final ByteSize OUTPUT_LIMIT = new ByteSize(Picture.MAX_BYTES + 1);

    private static final int NO_PILLOW = 3;
    private static final int TOO_MANY_PIXELS = 4;
    private static final String NEEDS_PILLOW =
            "it is too large for a reply, and scaling it needs Pillow, which the sandbox's image lacks";

    private final Runner runner;
    private final Profile profile;
    private final RunOrder order;
    private final Cancellation cancellation;
    private final Supplier<Permit> place;
    private Duration spent = Duration.ZERO;
    private boolean lacksPillow;

    private PictureScaler(
            Runner runner, Profile project, RunOrder order, Cancellation cancellation, Supplier<Permit> place) {
        this.order = order;
        this.runner = runner;
        this.profile = Runtimes.program(Language.PYTHON, project.limits(), project.workdir());
        this.cancellation = cancellation;
        this.place = place;
    }

    /** It uses the run's own place: if it waited for another, runs that held every place would wait for each other. */
    static PictureScaler withinRun(Runner runner, Profile project, RunOrder order, Cancellation cancellation) {
        return new PictureScaler(runner, project, order, cancellation, () -> () -> {});
    }

    /** For a call that runs no code. It waits for a place only if it has something to scale. */
    public static PictureScaler queued(Runner runner, Profile project, RunOrder order, Cancellation cancellation) {
        return new PictureScaler(runner, project, order, cancellation, () -> runner.turn(order, false, cancellation));
    }

    /** The content as it is, if that fits. */
    public Picture fit(InputStream content, long size) throws PictureException {
        return fit(content, size, Picture.MAX_BYTES);
    }

    /** Here {@code most} is the bytes that it may have, up to {@link Picture#MAX_BYTES}. */
    public Picture fit(InputStream content, long size, int most) throws PictureException {
        try {
            byte[] head = content.readNBytes(Picture.MAX_BYTES);
            var picture = Picture.of(head).orElseThrow(() -> new PictureException("it is no PNG, JPEG, GIF or WebP"));
            return size <= most
                    ? picture
                    : scale(new SequenceInputStream(new ByteArrayInputStream(head), content), size, most);
        } catch (IOException e) {
            throw new PictureException("it could not be read");
        } catch (BelljarException e) {
            throw new PictureException("no sandbox was available to scale it");
        }
    }

    private Picture scale(InputStream content, long size, int most) throws IOException, PictureException {
        if (lacksPillow) {
            throw new PictureException(NEEDS_PILLOW);
        } else if (spent.plus(TIME_FOR_ONE).compareTo(TIME_FOR_ALL) > 0 || cancellation.isCancelled()) {
            throw new PictureException("the call had no time left to scale it");
        }
        var file = new StagedFile("picture", size, Mode.FILE, Instant.EPOCH, Optional.empty());
        var program =
                new Program(Runtimes.source("pictures.py"), most + "\n", Optional.empty(), TIME_FOR_ONE, OUTPUT_LIMIT);
        var scaled = new ByteArrayOutputStream();
        OutputListener listener = (channel, bytes) -> {
            if (channel == OutputListener.Channel.STDOUT && scaled.size() <= Picture.MAX_BYTES) {
                scaled.writeBytes(bytes);
            }
        };
        Outcome outcome;
        try (var _ = place.get()) {
            outcome = runner.runUnrecorded(order, new Job(profile, program), file, content, listener, cancellation);
        }
        spent = spent.plus(outcome.duration());
        lacksPillow = outcome.exitCode() == NO_PILLOW;
        return Picture.of(scaled.toByteArray())
                .filter(picture -> outcome.exitCode() == 0 && picture.data().length <= most)
                .orElseThrow(() -> new PictureException(reason(outcome)));
    }

    private static String reason(Outcome outcome) {
        return switch (outcome.endedBy()) {
            case TIMEOUT, CANCEL -> "scaling it took too long";
            case MEMORY -> "scaling it took too much memory";
            case EXIT, SIGNAL ->
                switch (outcome.exitCode()) {
                    case NO_PILLOW -> NEEDS_PILLOW;
                    case TOO_MANY_PIXELS -> "it has over 100 megapixels";
                    default -> "it could not be decoded";
                };
        };
    }
}
