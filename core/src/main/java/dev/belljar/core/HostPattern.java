package dev.belljar.core;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * One entry of an egress list.
 *
 * @param host in its {@link #canonical} spelling. After {@code *.} it stands for every name beneath that one
 */
public record HostPattern(String host, List<Integer> ports) {
    /** Stands for an empty list. */
    public static final String NONE = "none";

    private static final List<Integer> WEB_PORTS = List.of(80, 443);
    private static final int MAX_PORT = 65_535;
    private static final int MAX_NAME = 253;

    private static final Pattern ENTRY = Pattern.compile("(\\*\\.)?(\\[[^]]*]|[^:]*)(?::(\\d{1,5}))?");
    private static final Pattern IPV4 = Pattern.compile("(?:(?:0|[1-9]\\d{0,2})\\.){3}(?:0|[1-9]\\d{0,2})");
    private static final Pattern IPV6 = Pattern.compile("\\[[\\p{XDigit}:.]+]");

    /** The last label begins with a letter, since resolvers read 2130706433, 127.1 and 0x7f.1 as addresses. */
    private static final Pattern NAME = Pattern.compile("(?:[\\w-]{1,63}\\.)*[A-Za-z][\\w-]{0,62}\\.?");

    public HostPattern {
        ports = List.copyOf(ports);
    }

    /** Reads entries with commas between them, or {@link #NONE}. */
    public static List<HostPattern> parseAll(String text) {
        return text.strip().equalsIgnoreCase(NONE) ? List.of() : parseAll(Arrays.asList(text.split(",")));
    }

    /** Throws {@link IllegalArgumentException}, saying what it expected. */
    public static List<HostPattern> parseAll(List<String> entries) {
        return entries.stream()
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .map(HostPattern::parse)
                .distinct()
                .toList();
    }

    private static HostPattern parse(String entry) {
        var parts = ENTRY.matcher(entry);
        if (parts.matches()) {
            boolean wild = parts.group(1) != null;
            var host = canonical(parts.group(2))
                    .filter(name -> !wild || address(name).isEmpty());
            var ports = parts.group(3) == null ? WEB_PORTS : List.of(Integer.parseInt(parts.group(3)));
            if (host.isPresent() && ports.getFirst() >= 1 && ports.getFirst() <= MAX_PORT) {
                return new HostPattern((wild ? "*." : "") + host.get(), ports);
            }
        }
        throw new IllegalArgumentException(
                "expected hosts such as example.com, *.example.com or 10.0.0.5:8080, not " + Text.quote(entry));
    }

    /** The one spelling of a name or an address. Empty for any text that programs might read in more than one way. */
    public static Optional<String> canonical(String host) {
        if (host.length() <= MAX_NAME && NAME.matcher(host).matches()) {
            return Optional.of(host.toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""));
        }
        return address(host)
                .map(number ->
                        number instanceof Inet6Address ? "[" + number.getHostAddress() + "]" : number.getHostAddress());
    }

    /** Empty unless it is written as a number. It looks nothing up. */
    public static Optional<InetAddress> address(String host) {
        try {
            return IPV4.matcher(host).matches() || IPV6.matcher(host).matches()
                    ? Optional.of(InetAddress.ofLiteral(host))
                    : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    public boolean matches(String canonicalHost, int port) {
        return ports.contains(port) && covers(canonicalHost);
    }

    /** What both match. */
    public Optional<HostPattern> intersect(HostPattern other) {
        var shared = ports.stream().filter(other.ports::contains).toList();
        if (shared.isEmpty() || !(covers(other.host) || other.covers(host))) {
            return Optional.empty();
        }
        return Optional.of(new HostPattern(covers(other.host) ? other.host : host, shared));
    }

    private boolean covers(String name) {
        return host.startsWith("*.") ? name.endsWith(host.substring(1)) : host.equals(name);
    }

    @Override
    public String toString() {
        return ports.equals(WEB_PORTS) ? host : host + ":" + ports.getFirst();
    }
}
