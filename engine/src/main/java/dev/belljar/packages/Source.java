package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;

/**
 * An upstream index.
 *
 * @param base ends in a slash, and has no user or password
 * @param authorization the header's value, for the index's own origin alone
 */
record Source(URI base, Optional<String> authorization) {
    static Source of(URI url) {
        String path = url.getRawPath().replaceFirst("/*$", "/");
        return new Source(URI.create(origin(url) + path), login(url));
    }

    /** From the user and password in an address. */
    static Optional<String> login(URI url) {
        return Optional.ofNullable(url.getRawUserInfo())
                .map(user -> URLDecoder.decode(user.replace("+", "%2B"), UTF_8))
                .map(user -> basic(user.contains(":") ? user : user + ":"));
    }

    static String basic(String userAndPassword) {
        return "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
    }

    static int port(URI url) {
        return url.getPort() >= 0 ? url.getPort() : "https".equals(url.getScheme()) ? 443 : 80;
    }

    static String origin(URI url) {
        return url.getScheme() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort());
    }

    Source orLogin(Optional<String> other) {
        return new Source(base, authorization.or(() -> other));
    }

    Optional<String> authorizationFor(URI url) {
        boolean isOwn = Objects.equals(url.getScheme(), base.getScheme())
                && base.getHost().equalsIgnoreCase(url.getHost())
                && port(url) == port(base);
        return login(url).or(() -> authorization.filter(_ -> isOwn));
    }

    @Override
    public String toString() {
        return origin(base);
    }
}
