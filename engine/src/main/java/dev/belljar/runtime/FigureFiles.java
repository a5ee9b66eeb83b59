package dev.belljar.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Json;
import dev.belljar.core.Stat;
import dev.belljar.picture.Picture;
import dev.belljar.sandbox.Collector;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the folder in which a run leaves its figures: N.png and N.json for each, and "more" if there were others. */
final class FigureFiles implements Collector {
    static final String FOLDER = "/tmp/.figures";
    static final Caps CAPS = new Caps(
            1,
            4 * Figures.MAX_COUNT,
            Figures.MAX_BYTES,
            Figures.MAX_BYTES + Figures.MAX_NOTE_BYTES,
            4 * Figures.MAX_COUNT);

    private final Map<String, byte[]> files = new HashMap<>();
    private boolean leftOut;

    @Override
    public void changed(Stat file, InputStream content) throws IOException {
        String path = file.path();
        files.put(path, content.readNBytes(path.endsWith(".png") ? Figures.MAX_BYTES : Figures.MAX_NOTE_BYTES));
    }

    @Override
    public void removed(String path) {
        // Nothing is staged in this folder.
    }

    @Override
    public void skipped(String path, Skip reason) {
        leftOut |= path.endsWith(".png");
    }

    Figures toFigures(boolean complete) {
        var shown = new ArrayList<Figures.Figure>();
        for (int number = 1; number <= Figures.MAX_COUNT; number++) {
            byte[] png = files.get(number + ".png");
            if (png != null && Picture.typeOf(png).isPresent()) {
                shown.add(new Figures.Figure(png, savedAs(files.getOrDefault(number + ".json", new byte[0]))));
            }
        }
        return new Figures(shown, leftOut || !complete || files.containsKey("more"));
    }

    private static List<String> savedAs(byte[] note) {
        try {
            return Json.parse(note, "A note")
                    .path("saved_as")
                    .valueStream()
                    .filter(JsonNode::isTextual)
                    .map(JsonNode::asText)
                    .filter(path -> Collector.isInside(path, Integer.MAX_VALUE))
                    .toList();
        } catch (BelljarException e) {
            return List.of(); // The code has spoilt the note. At worst its figure is shown twice.
        }
    }
}
