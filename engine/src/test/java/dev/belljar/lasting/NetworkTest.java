package dev.belljar.lasting;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.HostPattern;
import dev.belljar.egress.Access;
import java.util.List;
import org.junit.jupiter.api.Test;

class NetworkTest {
    @Test
    void aSandboxCanOnlyNarrowWhatItsAccountMayReach() {
        var most = only("*.a.test", "b.test");
        assertThat(network(true, List.of("c.test"), List.of()).narrow(most)).isEqualTo(most);
        assertThat(network(false, List.of(), List.of()).narrow(most)).isEqualTo(Access.NONE);
        assertThat(network(true, List.of("x.a.test", "c.test", "10.0.0.0/8"), List.of("0.0.0.0/0"))
                        .narrow(most))
                .isEqualTo(only("x.a.test"));
    }

    private static SandboxSpec.Network network(boolean internet, List<String> allow, List<String> deny) {
        return new SandboxSpec.Network(internet, allow, deny, true, null);
    }

    private static Access only(String... hosts) {
        return new Access(List.of(), HostPattern.parseAll(List.of(hosts)));
    }
}
