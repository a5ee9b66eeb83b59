package dev.belljar.egress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.HostPattern;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The resolver and the dialler are made up, so nothing here touches a network. */
class DialerTest {
    private static final String PUBLIC = "203.0.113.7";
    private static final String OWN_PUBLIC = "198.51.100.1";

    private final Deque<String> answers = new ArrayDeque<>();
    private final List<String> resolved = new ArrayList<>();
    private final List<String> dialled = new ArrayList<>();
    private final OwnPorts own = new OwnPorts();

    private final Dialer dialer = new Dialer(
            new Internet() {
                @Override
                public List<InetAddress> resolve(String name) {
                    resolved.add(name);
                    return Stream.of(answers.remove().split(" "))
                            .map(InetAddress::ofLiteral)
                            .toList();
                }

                @Override
                public boolean isThisMachine(InetAddress address) {
                    return address.isLoopbackAddress()
                            || address.isAnyLocalAddress()
                            || address.getHostAddress().equals(OWN_PUBLIC);
                }

                @Override
                public SocketChannel dial(InetSocketAddress address) throws IOException {
                    dialled.add(address.getAddress().getHostAddress() + " " + address.getPort());
                    throw new ConnectException("made up");
                }
            },
            own);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        example.com        | EXAMPLE.com.      | 443  | true
        example.com        | example.com       | 80   | true
        example.com        | example.com       | 8080 | false
        example.com:8080   | example.com       | 443  | false
        example.com        | a.example.com     | 443  | false
        example.com        | example.com.evil  | 443  | false
        *.example.com      | a.b.example.com   | 443  | true
        *.example.com:5432 | db.example.com    | 5432 | true
        *.example.com      | example.com       | 443  | false
        *.example.com      | notexample.com    | 443  | false
        *.example.com      | *.example.com     | 443  | false
        example.com        | 203.0.113.7       | 443  | false
        none               | none              | 443  | false
        """)
    void onlyWhatIsListedIsResolvedOrDialled(String list, String host, int port, boolean allowed) {
        answers.add(PUBLIC);
        assertThatThrownBy(() -> dial(list, host, port))
                .isInstanceOf(allowed ? ConnectException.class : Dialer.Refused.class);
        assertThat(resolved).hasSize(allowed ? 1 : 0);
        assertThat(dialled).isEqualTo(allowed ? List.of(PUBLIC + " " + port) : List.of());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1",
                "127.255.0.9",
                "0.0.0.0",
                "10.1.2.3",
                "172.16.0.1",
                "172.31.255.255",
                "192.168.0.1",
                "100.64.0.1",
                "169.254.169.254",
                "168.63.129.16",
                "192.0.0.192",
                "198.19.0.1",
                "224.0.0.1",
                "255.255.255.255",
                "::",
                "::1",
                "::ffff:10.0.0.1",
                "::10.0.0.1",
                "fe80::1",
                "fec0::1",
                "fd00:ec2::254",
                "ff02::1",
                "64:ff9b::a9fe:a9fe",
                "64:ff9b:1::1",
                "2002:7f00:1::",
                "2001::1",
                OWN_PUBLIC,
                PUBLIC + " 10.0.0.1"
            })
    void aNameThatLeadsHomeIsRefused(String answer) {
        answers.add(answer);
        assertThatThrownBy(() -> dial("example.com", "example.com", 80))
                .isInstanceOf(Dialer.Refused.class)
                .hasMessageContainingAll("example.com:80", "private", "--egress");
        assertThat(dialled).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"172.15.255.255", "172.32.0.0", "100.128.0.0", "2001:db8::1", "64:ff9b::cb00:7107"})
    void oneJustBeyondThoseRangesIsDialled(String answer) {
        answers.add(answer);
        assertThatThrownBy(() -> dial("example.com", "example.com", 80)).isInstanceOf(ConnectException.class);
    }

    @Test
    void theAddressesThatWereCheckedAreDialledAndALaterAnswerIsCheckedAgain() {
        answers.addAll(List.of(PUBLIC + " 203.0.113.8", "169.254.169.254"));
        assertThatThrownBy(() -> dial("example.com", "example.com", 80)).isInstanceOf(ConnectException.class);
        assertThatThrownBy(() -> dial("example.com", "example.com", 80)).isInstanceOf(Dialer.Refused.class);
        assertThat(resolved).hasSize(2);
        assertThat(dialled).containsExactly(PUBLIC + " 80", "203.0.113.8 80");
    }

    @ParameterizedTest
    @CsvSource({
        "10.0.0.5:81, 10.0.0.5, 10.0.0.5",
        "[fd00::5]:81, [FD00:0::5], fd00:0:0:0:0:0:0:5",
        "10.0.0.5:81, [::ffff:a00:5], 10.0.0.5"
    })
    void aPrivateAddressIsReachedIfItIsListedAsANumber(String list, String host, String address) {
        assertThatThrownBy(() -> dial(list, host, 81)).isInstanceOf(ConnectException.class);
        assertThat(resolved).isEmpty();
        assertThat(dialled).containsExactly(address + " 81");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2130706433",
                "127.1",
                "0x7f.0.0.1",
                "0x7f000001",
                "0177.0.0.1",
                "127.0.0.01",
                "127.0.0.1.",
                "256.0.0.1",
                "[fe80::1%1]",
                "::1",
                "１２７.0.0.1",
                "a..example.com",
                "evil\0.example.com",
                "evil/.example.com",
                "a%2e.example.com",
                "evil@a.example.com",
                "a b.example.com"
            })
    void anOddSpellingIsNeitherAHostNorAnEntry(String host) {
        assertThatThrownBy(() -> dial("127.0.0.1,*.example.com", host, 80)).isInstanceOf(Dialer.Refused.class);
        assertThatIllegalArgumentException().isThrownBy(() -> HostPattern.parseAll(host));
        assertThat(resolved).isEmpty();
        assertThat(dialled).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"*", "*.", "*.10.0.0.1", "a.*.com", "10.0.0.0/8", "https://a.com", "a.com:0", "a.com:65536"})
    void anEntryOfAnotherFormIsRefused(String entry) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> HostPattern.parseAll("a.com," + entry))
                .withMessageContaining(entry);
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, 9000",
        "127.0.0.2, 9000",
        "0.0.0.0, 9000",
        "[::1], 9000",
        OWN_PUBLIC + ", 9000",
        "10.0.0.8, 9000",
        "10.0.0.8, 9001"
    })
    void noListOpensBelljarsOwnPorts(String host, int port) {
        own.add(9000);
        own.addReplicas(() -> List.of("10.0.0.8:9001"));
        assertThatThrownBy(() -> dial(host + ":" + port, host, port)).hasMessageContaining("Belljar's own port");
        assertThat(dialled).isEmpty();
        assertThatThrownBy(() -> dial("10.0.0.9:" + port, "10.0.0.9", port)).isInstanceOf(ConnectException.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        *.example.com         | a.example.com,other.com | a.example.com
        a.example.com:443     | *.example.com           | a.example.com:443
        *.example.com         | *.a.example.com:80      | *.a.example.com:80
        *.a.example.com       | *.com                   | *.a.example.com
        *.example.com         | example.com             | ''
        example.com           | example.com:22          | ''
        """)
    void narrowingLeavesWhatIsOnBothLists(String list, String wanted, String left) {
        assertThat(access(list).narrowedTo(HostPattern.parseAll(wanted)).describe())
                .isEqualTo(left);
    }

    private void dial(String list, String host, int port) throws Exception {
        dialer.dial(access(list), Dialer.Target.of(host, port)).close();
    }

    private static Access access(String list) {
        return new Access(List.of(), HostPattern.parseAll(list));
    }
}
