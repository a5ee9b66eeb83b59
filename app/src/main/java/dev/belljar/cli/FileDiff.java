package dev.belljar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import dev.belljar.project.FileVersion;
import dev.belljar.project.Project;
import dev.belljar.project.ProjectPath;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.Optional;
import java.util.stream.IntStream;

/** What changed between two versions of a file, as git would write it. An empty side is no file. */
record FileDiff(Project project, ProjectPath path, Optional<FileVersion> before, Optional<FileVersion> after) {
    /** Both sides are held in memory. */
    private static final ByteSize MAX_SIZE = ByteSize.mebibytes(8);

    private static final int MAX_LINES = 500_000;
    private static final String MODE = " file mode 100644\n";

    byte[] bytes() throws IOException {
        if (before.map(FileVersion::sha256).equals(after.map(FileVersion::sha256))) {
            return new byte[0];
        }
        byte[] older = head(before);
        byte[] newer = head(after);
        if (count(older, '\0') + count(newer, '\0') > 0) {
            return differ("Binary files", "");
        }
        if (Math.max(older.length, newer.length) > MAX_SIZE.bytes()
                || Math.max(count(older, '\n'), count(newer, '\n')) > MAX_LINES) {
            return differ("Files", ", and are too large to compare: over " + MAX_SIZE + " or " + MAX_LINES + " lines");
        }
        var diff = new ByteArrayOutputStream();
        // Only git's heading can tell of an empty file that came or went.
        String heading = "diff --git " + name("a") + " " + name("b") + "\n"
                + (before.isEmpty() ? "new" + MODE : after.isEmpty() ? "deleted" + MODE : "");
        diff.write(heading.getBytes(UTF_8));
        byte[] hunks = UnifiedDiff.hunks(older, newer);
        if (hunks.length > 0) {
            diff.write(("--- " + label("a", before) + "\n+++ " + label("b", after) + "\n").getBytes(UTF_8));
            diff.write(hunks);
        } else if (after.isEmpty()) {
            // Without git's hash of no bytes, patch takes this for a reversed diff.
            diff.write("index e69de29..0000000\n".getBytes(UTF_8));
        }
        return diff.toByteArray();
    }

    private byte[] differ(String kind, String more) {
        return (kind + " " + label("a", before).replace('\t', ' ') + " and "
                        + label("b", after).replace('\t', ' ') + " differ" + more + "\n")
                .getBytes(UTF_8);
    }

    private String label(String prefix, Optional<FileVersion> side) {
        return side.map(version -> name(prefix) + "\t(version " + version.version() + ")")
                .orElse("/dev/null");
    }

    private String name(String prefix) {
        String name = prefix + "/" + path;
        return name.contains(" ") ? Terminal.quoted(name) : Terminal.name(name);
    }

    /** One byte more than is compared, so that a larger file shows. */
    private byte[] head(Optional<FileVersion> side) throws IOException {
        if (side.isEmpty()) {
            return new byte[0];
        }
        try (var open = project.open(path, side.map(FileVersion::version))) {
            return Channels.newInputStream(open.content()).readNBytes((int) MAX_SIZE.bytes() + 1);
        }
    }

    private static long count(byte[] bytes, char wanted) {
        return IntStream.range(0, bytes.length)
                .filter(at -> bytes[at] == wanted)
                .count();
    }
}
