package dev.belljar.egress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.ByteSize;
import dev.belljar.core.HostPattern;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class TunnelUseTest {
    private final TunnelUse visit = visit("*.example.com");

    @Test
    void listedNamesCountEvenIfNoneIsReached() throws Dialer.Refused {
        for (int i = 0; i < TunnelUse.MAX_HOSTS; i++) {
            visit.attempt(new Dialer.Target("unlisted" + i, 80));
            visit.attempt(new Dialer.Target(i + ".example.com", 80));
        }
        visit.attempt(new Dialer.Target("0.example.com", 80));
        assertThatThrownBy(() -> visit.attempt(new Dialer.Target("more.example.com", 80)))
                .hasMessageContaining("1000 hosts");
    }

    @Test
    void nothingIsReachedThatItsRecordCouldMiss() {
        visit.close();
        assertThatThrownBy(() -> visit.reach("a.example.com:80")).isInstanceOf(IOException.class);
    }

    @Test
    void aChangeOfAccessHidesNothingThatCameBefore() throws IOException {
        var closed = visit("none");
        var other = visit("other.test");
        visit.followedBy(closed);
        closed.followedBy(other);
        visit.reach("a.example.com:80");
        other.reach("other.test:443");

        assertThat(visit.useSince())
                .contains(new NetworkUse(
                        List.of(),
                        List.of("*.example.com", "other.test"),
                        List.of("a.example.com:80", "other.test:443")));
        assertThat(closed.useSince()).isEqualTo(other.use());
    }

    private static TunnelUse visit(String list) {
        return new TunnelUse(new Access(List.of(), HostPattern.parseAll(list)), same -> same, new ByteSize(1024));
    }
}
