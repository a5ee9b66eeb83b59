package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Mode;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** Writes down what is collected. */
final class Notes implements Collector {
    final List<String> lines = new ArrayList<>();
    final List<String> folders = new ArrayList<>();

    @Override
    public void changed(String path, Mode mode, boolean replaced, InputStream content) throws IOException {
        lines.add((mode.equals(Mode.FILE) ? "changed " : "changed to " + mode + " ") + path + ": "
                + new String(content.readAllBytes(), UTF_8));
    }

    @Override
    public void modeChanged(String path, Mode mode, boolean replaced) {
        lines.add((replaced ? "replaced " : "chmod ") + mode + " " + path);
    }

    @Override
    public void folder(String path, Mode mode) {
        folders.add(path + " " + mode);
    }

    @Override
    public void removed(String path) {
        lines.add("removed " + path);
    }

    @Override
    public void skipped(String path, Skip reason) {
        lines.add(reason + " " + path);
    }
}
