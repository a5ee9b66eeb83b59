package dev.belljar.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.cli.common.Terminal;
import dev.belljar.diff.FileDiff;
import dev.belljar.workspace.versions.FileVersion;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Optional;

/** What changed between two versions of a file, as git would write it. */
public record GitPatch(FileDiff diff) {
    public byte[] bytes() throws IOException {
        if (diff.before().isPresent() && diff.after().isPresent() && hasLink()) {
            // Patch changes no link in place.
            var both = new ByteArrayOutputStream();
            both.write(
                    new GitPatch(new FileDiff(diff.project(), diff.path(), diff.before(), Optional.empty())).bytes());
            both.write(new GitPatch(new FileDiff(diff.project(), diff.path(), Optional.empty(), diff.after())).bytes());
            return both.toByteArray();
        }
        return switch (diff.compare()) {
            case FileDiff.NoLines.SAME -> new byte[0];
            case FileDiff.NoLines.BINARY -> differ("Binary files", "");
            case FileDiff.NoLines.TOO_LARGE ->
                differ(
                        "Files",
                        ", and are too large to compare: over " + FileDiff.MAX_SIZE + " or " + FileDiff.MAX_LINES
                                + " lines");
            case FileDiff.Hunks hunks -> patch(hunks.bytes());
        };
    }

    private byte[] patch(byte[] hunks) throws IOException {
        var patch = new ByteArrayOutputStream();
        String mode = " file mode " + (hasLink() ? "120000" : "100644") + "\n";
        // Only git's heading can tell of an empty file that came or went.
        String heading = "diff --git " + name("a") + " " + name("b") + "\n"
                + (diff.before().isEmpty() ? "new" + mode : diff.after().isEmpty() ? "deleted" + mode : "");
        patch.write(heading.getBytes(UTF_8));
        if (hunks.length > 0) {
            patch.write(
                    ("--- " + label("a", diff.before()) + "\n+++ " + label("b", diff.after()) + "\n").getBytes(UTF_8));
            patch.write(hunks);
        } else if (diff.after().isEmpty()) {
            // Without git's hash of no bytes, patch takes this for a reversed diff.
            patch.write("index e69de29..0000000\n".getBytes(UTF_8));
        }
        return patch.toByteArray();
    }

    private boolean hasLink() {
        return diff.before().map(FileVersion::linkTarget).isPresent()
                || diff.after().map(FileVersion::linkTarget).isPresent();
    }

    private byte[] differ(String kind, String more) {
        return (kind + " " + label("a", diff.before()).replace('\t', ' ') + " and "
                        + label("b", diff.after()).replace('\t', ' ') + " differ" + more + "\n")
                .getBytes(UTF_8);
    }

    private String label(String prefix, Optional<FileVersion> side) {
        return side.map(version -> name(prefix) + "\t(version " + version.version() + ")")
                .orElse("/dev/null");
    }

    private String name(String prefix) {
        String name = prefix + "/" + diff.path();
        return name.contains(" ") ? Terminal.quoted(name) : Terminal.name(name);
    }
}
