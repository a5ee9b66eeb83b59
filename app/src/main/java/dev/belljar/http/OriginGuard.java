package dev.belljar.http;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import jakarta.servlet.http.HttpServletRequest;
import java.net.InetAddress;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Keeps other sites' pages out: by Origin and Sec-Fetch-Site, and by Host for a page whose own name has been pointed at this server. */
final class OriginGuard {
    private static final Set<String> OWN_SITES = Set.of("same-origin", "none");

    private final Set<String> hosts;
    private final List<String> origins;
    private final boolean loopback;

    OriginGuard(Settings settings, Listener listener) {
        this.hosts = new HashSet<>(settings.find(Options.ALLOWED_HOSTS).orElse(List.of()));
        hosts.add("localhost");
        hosts.add(lower(listener.host()));
        this.origins = settings.find(Options.ALLOWED_ORIGINS).orElse(List.of());
        this.loopback = listener.isLoopback();
    }

    void check(HttpServletRequest request) {
        String host = lower(request.getServerName());
        if (!hosts.contains(host) && !hosts.contains("*") && !isAllowedAddress(host)) {
            throw refusal("Host", host, Options.ALLOWED_HOSTS.flag());
        }
        for (String origin : Collections.list(request.getHeaders("Origin"))) {
            if (!origins.contains(lower(origin)) && !isOwn(origin, request)) {
                throw refusal("Origin", origin, Options.ALLOWED_ORIGINS.flag());
            }
        }
        // An image or a script tag sends no Origin, and another port of localhost is the same site.
        String site = request.getHeader("Sec-Fetch-Site");
        if (site != null && !OWN_SITES.contains(site) && request.getHeader("Origin") == null && !isLink(request)) {
            throw new BelljarException(ErrorCode.FORBIDDEN, "Another site's page cannot make this request.");
        }
    }

    /** A person who follows a link, which carries no key. */
    private static boolean isLink(HttpServletRequest request) {
        return request.getMethod().equals("GET") && "document".equals(request.getHeader("Sec-Fetch-Dest"));
    }

    /** An address cannot be pointed elsewhere as a name can, and behind NAT the server does not know its own. */
    private boolean isAllowedAddress(String host) {
        try {
            return InetAddress.ofLiteral(host).isLoopbackAddress() || !loopback;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static boolean isOwn(String origin, HttpServletRequest request) {
        String authority = request.getHeader("Host");
        return authority != null
                && (origin.equalsIgnoreCase("http://" + authority) || origin.equalsIgnoreCase("https://" + authority));
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    private static BelljarException refusal(String header, String value, String flag) {
        return new BelljarException(
                ErrorCode.FORBIDDEN,
                "The " + header + " \"" + value + "\" is not allowed. The operator can allow it with " + flag + ".");
    }
}
