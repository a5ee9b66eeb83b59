package dev.belljar.tool;

import dev.belljar.core.Json;
import dev.belljar.picture.PictureException;
import dev.belljar.run.PictureScaler;
import dev.belljar.tool.api.Presentation;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Keeps a reply's text and pictures under 1 MiB together, past which some clients drop the connection. Small pictures
 * stay as they are, and the others are scaled to equal shares of the room that is left.
 */
final class PictureBudget {
    /** Leaves room for the message around them. */
    private static final int ROOM = 1_000_000;

    /** Of base64. In less, a picture would show nothing. */
    private static final int SMALLEST_SHARE = 30_000;

    private PictureBudget() {}

    static Presentation fit(Presentation whole, PictureScaler scaler) {
        var images = whole.items().stream()
                .filter(Presentation.Image.class::isInstance)
                .map(Presentation.Image.class::cast)
                .toList();
        if (images.isEmpty()) {
            return whole;
        }
        var smallestFirst = IntStream.range(0, images.size())
                .boxed()
                .sorted(Comparator.comparingInt(
                        index -> images.get(index).base64().length()))
                .toList();
        int room = ROOM - Json.bytes(whole.text()).length;
        int waiting = images.size();
        var kept = new TreeMap<Integer, Presentation.Item>();
        var leftOut = new ArrayList<Integer>();
        String reason = "";
        for (int index : smallestFirst) {
            var image = images.get(index);
            try {
                image = scaled(image, Math.max(SMALLEST_SHARE, room / waiting--), scaler);
            } catch (PictureException e) {
                reason = e.reason();
            }
            if (image.base64().length() <= room) {
                room -= image.base64().length();
                kept.put(index, image);
            } else {
                leftOut.add(index + 1);
            }
        }
        String warning = leftOut.isEmpty()
                ? ""
                : "\nWarning: This reply has no room for picture "
                        + leftOut.stream().sorted().toList() + ": " + reason
                        + ". Show fewer at a time, or use file_read on one that was saved.";
        return new Presentation(whole.text() + warning, whole.fields(), List.copyOf(kept.values()));
    }

    private static Presentation.Image scaled(Presentation.Image image, int share, PictureScaler scaler)
            throws PictureException {
        if (image.base64().length() <= share) {
            return image;
        }
        byte[] data = Base64.getDecoder().decode(image.base64());
        var picture = scaler.fit(new ByteArrayInputStream(data), data.length, share / 4 * 3);
        return new Presentation.Image(picture.mimeType(), Base64.getEncoder().encodeToString(picture.data()));
    }
}
