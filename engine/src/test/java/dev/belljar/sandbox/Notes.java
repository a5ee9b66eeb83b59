package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** Writes down what is collected. */
final class Notes implements Collector {
    final List<String> lines = new ArrayList<>();

    @Override
    public void changed(String path, boolean executable, InputStream content) throws IOException {
        lines.add((executable ? "executable " : "changed ") + path + ": " + new String(content.readAllBytes(), UTF_8));
    }

    @Override
    public void modeChanged(String path, boolean executable) {
        lines.add((executable ? "+x " : "-x ") + path);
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
