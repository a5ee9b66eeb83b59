package dev.belljar.core;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;

/** How close to home an address is, from the farthest. */
public enum AddressScope {
    PUBLIC,
    /** Private networks, and all else that does not lead to the internet. */
    PRIVATE,
    LOOPBACK,
    /** Link-local addresses, and the others at which clouds hand out a machine's credentials. */
    METADATA;

    private record Range(InetAddress first, int bits) {
        static List<Range> of(String... ranges) {
            return Stream.of(ranges)
                    .map(range -> range.split("/", 2))
                    .map(parts -> new Range(InetAddress.ofLiteral(parts[0]), Integer.parseInt(parts[1])))
                    .toList();
        }

        boolean has(byte[] address) {
            byte[] start = first.getAddress();
            return address.length == start.length
                    && new BigInteger(1, address).xor(new BigInteger(1, start)).bitLength() <= 8 * start.length - bits;
        }
    }

    private static final List<Range> OF_METADATA = Range.of(
            "169.254.0.0/16", "168.63.129.16/32", "100.100.100.200/32", "192.0.0.0/24", "fe80::/10", "fd00:ec2::/32");

    private static final List<Range> OF_PRIVATE = Range.of(
            "0.0.0.0/8",
            "10.0.0.0/8",
            "100.64.0.0/10",
            "127.0.0.0/8",
            "172.16.0.0/12",
            "192.168.0.0/16",
            "198.18.0.0/15",
            "224.0.0.0/3",
            // Teredo and 6to4, which carry an IPv4 address.
            "2001::/23",
            "2002::/16");

    private static final List<Range> OF_INTERNET = Range.of("0.0.0.0/0", "2000::/3");

    /** A network without IPv4 gives such an address for every IPv4 one. */
    private static final List<Range> NAT64 = Range.of("64:ff9b::/96");

    public static AddressScope of(InetAddress address) {
        byte[] all = address.getAddress();
        byte[] bytes = isIn(NAT64, all) ? new byte[] {all[12], all[13], all[14], all[15]} : all;
        if (isIn(OF_METADATA, bytes)) {
            return METADATA;
        }
        if (address.isLoopbackAddress() || address.isAnyLocalAddress()) {
            return LOOPBACK;
        }
        return isIn(OF_INTERNET, bytes) && !isIn(OF_PRIVATE, bytes) ? PUBLIC : PRIVATE;
    }

    private static boolean isIn(List<Range> ranges, byte[] address) {
        return ranges.stream().anyMatch(range -> range.has(address));
    }
}
