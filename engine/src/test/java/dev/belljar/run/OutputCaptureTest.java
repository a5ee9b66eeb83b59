package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import java.util.Arrays;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class OutputCaptureTest {
    @Property(seed = "1")
    void validTextKeepsItsLongestStartThatFits(@ForAll String tail, @ForAll @IntRange(max = 40) int limit) {
        String text = "a😀é" + new String(tail.getBytes(UTF_8), UTF_8);
        var kept = capture(text.getBytes(UTF_8), limit);
        assertThat(text).startsWith(kept.text());
        assertThat(kept.truncated()).isEqualTo(!kept.text().equals(text));
        assertThat(kept.text().getBytes(UTF_8).length).isBetween(kept.truncated() ? limit - 3 : 0, limit);
    }

    @Property(seed = "1")
    void invalidBytesAreReplacedAndStayWithinTheLimit(@ForAll byte[] bytes, @ForAll @IntRange(max = 200) int limit) {
        var kept = capture(bytes, limit);
        String whole = new String(bytes, UTF_8);
        assertThat(kept.text().getBytes(UTF_8).length).isLessThanOrEqualTo(limit);
        assertThat(whole).startsWith(kept.text());
        assertThat(kept.truncated()).isEqualTo(!kept.text().equals(whole));
    }

    private static OutputCapture.Text capture(byte[] bytes, int limit) {
        var capture = new OutputCapture(new ByteSize(limit));
        for (int start = 0; start < bytes.length; start += 3) {
            capture.append(Arrays.copyOfRange(bytes, start, Math.min(bytes.length, start + 3)));
        }
        return capture.text();
    }
}
