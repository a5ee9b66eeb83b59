package dev.belljar.config;

import dev.belljar.core.ByteSize;
import dev.belljar.core.HostPattern;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The settings of packages and egress. */
public final class NetworkOptions {
    public enum Registry {
        PYPI,
        NPM;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static final Setting<List<Registry>> PACKAGES = new Setting<>(
            "packages",
            "NAMES",
            Optional.of(HostPattern.NONE),
            "pypi, npm or both: lets pip, uv and npm install through Belljar's cache.",
            NetworkOptions::registries);
    public static final Setting<URI> PYPI_INDEX =
            address("pypi-index", "The index behind that cache. Default: that of this machine's pip.");
    public static final Setting<URI> NPM_REGISTRY =
            address("npm-registry", "The registry behind that cache. Default: that of this machine's npm.");
    public static final Setting<List<String>> ALLOWED_PACKAGES = Options.list(
            "allowed-packages",
            "NAMES",
            "The only packages that can be installed, dependencies included. Default: all.",
            "((pypi|npm):)?[\\w.@/*-]+",
            "names such as requests, pypi:types-* or npm:@types/*");
    public static final Setting<ByteSize> PACKAGE_CACHE = Setting.size(
                    "package-cache", "1MiB", "1024TiB", "Size of that cache, which is in data.")
            .orElse("5GiB");

    public static final Setting<List<HostPattern>> EGRESS = new Setting<>(
            "egress",
            "HOSTS",
            Optional.empty(),
            "What code can reach through a proxy: host, *.host or either with :port. With none, only accounts that have"
                    + " a list of their own reach anything. Default: no network.",
            HostPattern::parseAll);
    public static final Setting<ByteSize> EGRESS_LIMIT = Setting.size(
                    "egress-limit", "1KiB", "1024TiB", "What one call may send and receive through that proxy.")
            .orElse("1GiB");

    static final List<Setting<?>> ALL =
            List.of(PACKAGES, PYPI_INDEX, NPM_REGISTRY, ALLOWED_PACKAGES, PACKAGE_CACHE, EGRESS, EGRESS_LIMIT);

    private NetworkOptions() {}

    /** Its {@link IllegalArgumentException} does not quote the address, which may have a password. */
    public static URI url(String value) {
        try {
            var url = new URI(value.strip());
            if (url.getHost() != null && ("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
                return url;
            }
        } catch (URISyntaxException e) {
            // Refused below.
        }
        throw new IllegalArgumentException("expected an http or https address, with any password percent-encoded");
    }

    private static Setting<URI> address(String name, String description) {
        return new Setting<>(name, Setting.SECRET_URL, Optional.empty(), description, NetworkOptions::url);
    }

    private static List<Registry> registries(String value) {
        var names = Options.list("", "", "", "pypi|npm|none", "pypi, npm or none")
                .parser()
                .apply(value);
        return Stream.of(Registry.values())
                .filter(registry -> names.contains(registry.wireName()))
                .toList();
    }
}
