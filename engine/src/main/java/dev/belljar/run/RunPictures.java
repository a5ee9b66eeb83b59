package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.picture.Picture;
import dev.belljar.picture.PictureException;
import dev.belljar.runtime.Figures;
import dev.belljar.workspace.checkout.Checkout;
import dev.belljar.workspace.versions.ChangedFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The pictures of one run, each once. Shown figures come first, since a saved file can also be read later. */
final class RunPictures {
    private static final int MAX_IMAGES = 8;

    /** A file with a picture's name may be none, and scaling takes time. */
    private static final int MAX_TRIES = 2 * MAX_IMAGES;

    private static final Pattern PICTURE = Pattern.compile("(?is).*\\.(png|jpe?g|gif|webp)");

    private final Checkout checkout;
    private final PictureScaler scaler;
    private final Map<String, ChangedFile> saved = new LinkedHashMap<>();
    private final List<RunImage> images = new ArrayList<>();

    RunPictures(Checkout checkout, List<ChangedFile> files, PictureScaler scaler) {
        this.checkout = checkout;
        this.scaler = scaler;
        files.stream()
                .filter(file -> PICTURE.matcher(file.path()).matches() && checkout.isInProject(file.path()))
                .forEach(file -> saved.put(file.path(), file));
    }

    List<RunImage> of(Figures figures) {
        figures.shown().forEach(this::add);
        if (figures.more() || images.size() < figures.shown().size()) {
            checkout.warnings()
                    .add("Not every figure that was shown is in images: at most " + MAX_IMAGES
                            + " come back, and none that is very large. Save the others to files.");
        }
        saved.values().stream()
                .limit(MAX_TRIES)
                .takeWhile(_ -> images.size() < MAX_IMAGES)
                .forEach(this::add);
        return List.copyOf(images);
    }

    /** A file that came out as it already was is in no commit, but is still where the figure was saved. */
    private void add(Figures.Figure figure) {
        var path = figure.savedAs().stream()
                .filter(each -> PICTURE.matcher(each).matches() && checkout.isInProject(each))
                .findFirst();
        path.map(saved::remove)
                .flatMap(file -> fit(file, _ -> {}))
                .or(() -> fit(figure.png()))
                .ifPresent(picture -> add(picture, path.orElse(null)));
    }

    private void add(ChangedFile file) {
        fit(file, why -> checkout.warnings().about(file.path(), "is stored, but is not in images: " + why + "."))
                .ifPresent(picture -> add(picture, file.path()));
    }

    private void add(Picture picture, @Nullable String path) {
        images.add(new RunImage(picture.mimeType(), Base64.getEncoder().encodeToString(picture.data()), path));
    }

    /** The commit stands by now, so a failure here must not become the call's. */
    private Optional<Picture> fit(ChangedFile file, Consumer<String> explain) {
        try (var content = checkout.open(file)) {
            return Optional.of(scaler.fit(Channels.newInputStream(content), content.size()));
        } catch (PictureException e) {
            explain.accept(e.reason());
        } catch (IOException | BelljarException e) {
            explain.accept("it could not be read");
        }
        return Optional.empty();
    }

    private Optional<Picture> fit(byte[] figure) {
        try {
            return Optional.of(scaler.fit(new ByteArrayInputStream(figure), figure.length));
        } catch (PictureException e) {
            return Optional.empty();
        }
    }
}
