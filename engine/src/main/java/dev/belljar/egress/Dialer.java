package dev.belljar.egress;

import dev.belljar.core.AddressScope;
import dev.belljar.core.HostPattern;
import dev.belljar.core.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;

/** The rules of egress. It resolves a name once, checks the addresses, and dials those. Nothing else dials for code. */
record Dialer(Internet internet, OwnPorts own) {
    private static final int MOST_ATTEMPTS = 4;

    /** Its message is a warning for the caller. */
    static final class Refused extends Exception {
        private static final long serialVersionUID = 1;

        Refused(String target, String why) {
            super("The connection to " + target + " was refused: " + why, null, false, false);
        }
    }

    /** @param host in its canonical spelling */
    record Target(String host, int port) {
        static Target of(String written, int port) throws Refused {
            return new Target(
                    HostPattern.canonical(written)
                            .orElseThrow(() ->
                                    new Refused(Text.quote(written), "--egress takes only plain names and addresses.")),
                    port);
        }

        @Override
        public String toString() {
            return host + ":" + port;
        }
    }

    SocketChannel dial(Access access, Target target) throws Refused, IOException {
        var failure = new IOException("it has no address");
        for (var address : check(access, target).stream().limit(MOST_ATTEMPTS).toList()) {
            try {
                return internet.dial(new InetSocketAddress(address, target.port()));
            } catch (IOException e) {
                failure = e;
            }
        }
        throw failure;
    }

    private List<InetAddress> check(Access access, Target target) throws Refused, IOException {
        // Before any look-up, since the name itself could carry data out.
        if (!access.lists(target.host(), target.port())) {
            throw new Refused(
                    target.toString(),
                    "it is not on this call's egress list. The user sets that list with `--egress`.");
        }
        var number = HostPattern.address(target.host());
        var addresses = number.isPresent() ? List.of(number.get()) : internet.resolve(target.host());
        for (var address : addresses) {
            if (own.has(address, target.port(), internet)) {
                throw new Refused(target.toString(), "that is Belljar's own port, which `--egress` cannot open.");
            }
            if (number.isEmpty()
                    && (AddressScope.of(address) != AddressScope.PUBLIC || internet.isThisMachine(address))) {
                throw new Refused(
                        target.toString(),
                        "the name leads to a private address. Such an address is reached only as a number that"
                                + " `--egress` lists.");
            }
        }
        return addresses;
    }
}
