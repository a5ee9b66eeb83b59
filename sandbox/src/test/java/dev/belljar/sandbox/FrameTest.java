package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FrameTest {
    @Property(seed = "1")
    void aFrameArrivesWholeOrNotAtAll(
            @ForAll Frame.Kind kind, @ForAll byte[] payload, @ForAll @IntRange(min = 1, max = 5) int cut)
            throws IOException {
        var out = new ByteArrayOutputStream();
        new Frame(kind, payload).writeTo(out);
        var read = Frame.read(new ByteArrayInputStream(out.toByteArray()));
        assertThat(read.kind()).isEqualTo(kind);
        assertThat(read.payload()).isEqualTo(payload);
        byte[] partial = Arrays.copyOf(out.toByteArray(), out.size() - cut);
        assertThatIOException().isThrownBy(() -> Frame.read(new ByteArrayInputStream(partial)));
    }

    @Property(seed = "1")
    void aLengthOverTheCapIsRefusedBeforeAnythingIsAllocated(
            @ForAll @IntRange(min = (1 << 20) + 1) int length, @ForAll boolean negative) {
        byte[] header = ByteBuffer.allocate(9)
                .put((byte) Frame.number("STDOUT"))
                .putInt(1)
                .putInt(negative ? -length : length)
                .array();
        assertThatIOException()
                .isThrownBy(() -> Frame.read(new ByteArrayInputStream(header)))
                .withMessageContaining("a frame of");
    }
}
