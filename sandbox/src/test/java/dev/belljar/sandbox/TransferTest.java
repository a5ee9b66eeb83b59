package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.belljar.core.Mode;
import dev.belljar.core.Stat;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The host believes nothing that a guest says of files. */
class TransferTest {
    @Test
    void anHonestGuestIsBelieved() throws IOException {
        assertThat(collect(List.of(changed("a/..b", 1), new Frame(Frame.Kind.DATA, new byte[] {'x'}))))
                .containsExactly("changed a/..b: x");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../a", "a/..", "/a", "a//b", "./a", "", "a\0", "a/b/c", "\ud800"})
    void aPathThatIsNotPlainlyInsideIsRefused(String path) {
        assertRefused("a path outside", List.of(changed(path, 0)));
    }

    @Test
    void sizesCountsAndRemovalsAreCheckedAgain() {
        assertRefused("too large", List.of(changed("a", 11)));
        assertRefused("too large", List.of(changed("a", -1)));
        assertRefused("too large", List.of(changed("a", 8), new Frame(Frame.Kind.DATA, new byte[8]), changed("b", 8)));
        assertRefused("not of its size", List.of(changed("a", 1), new Frame(Frame.Kind.DATA, new byte[2])));
        assertRefused("too many", List.of(changed("a".repeat(3 * 128), 0)));
        assertRefused("twice", List.of(changed("a", 0), changed("a", 0)));
        assertRefused("did not have", List.of(Frame.json(Frame.Kind.REMOVED, new Messages.Removed("a"))));
        assertRefused("did not have", List.of(entry("a", Stat.Kind.FILE, "")));
        assertRefused("a path outside", List.of(entry("..", Stat.Kind.FOLDER, "")));
        assertRefused("too many", List.of(entry("a".repeat(6 * 128), Stat.Kind.FOLDER, "")));
        for (String target : List.of("", "a\0", "\ud800", "a".repeat(4096))) {
            assertThatIOException().isThrownBy(() -> collect(List.of(entry("a", Stat.Kind.LINK, target))));
        }
        var skipped = Frame.json(Frame.Kind.SKIPPED, new Messages.Skipped("a", Collector.Skip.TOO_DEEP));
        assertRefused("too many", Collections.nCopies(4, skipped));
    }

    private static Frame changed(String path, long size) {
        return Frame.json(Frame.Kind.CHANGED, new Stat(path, Stat.Kind.FILE, Mode.FILE, 0, size, "", false));
    }

    private static Frame entry(String path, Stat.Kind kind, String target) {
        return Frame.json(Frame.Kind.ENTRY, new Stat(path, kind, Mode.FILE, 0, 0, target, false));
    }

    private static void assertRefused(String cause, List<Frame> frames) {
        assertThatIOException().isThrownBy(() -> collect(frames)).withMessageContaining(cause);
    }

    private static List<String> collect(List<Frame> frames) throws IOException {
        var said = new ByteArrayOutputStream();
        for (var frame : frames) {
            frame.on(1).writeTo(said);
        }
        Frame.json(Frame.Kind.COLLECTED, new Messages.Collected(true, true))
                .on(1)
                .writeTo(said);
        var notes = new Notes();
        new Transfer(new Multiplexer(new ByteArrayInputStream(said.toByteArray()), OutputStream.nullOutputStream()))
                .collect(new Collector.Caps(2, 3, 10, 15, 3), notes);
        return notes.lines;
    }
}
