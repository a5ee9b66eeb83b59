package dev.belljar.console;

import dev.belljar.core.Sha256;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** One of the console's own files. It is read from the jar for each request, so an idle server holds none. */
public final class Asset {
    public static final String PAGE = "index.html";

    /**
     * Pictures from a sandbox are shown as data: URLs, which have no origin. A blob: URL would have the console's, and
     * an SVG at one would run when it is opened in a tab. With no Trusted Types policy, no string can become markup.
     */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self';"
            + " img-src 'self' data:; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none';"
            + " frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

    private static final String TERMINAL = "terminal.html";

    /** xterm.js needs inline styles. Its frame gets those, and can load no picture or font and call nothing. */
    private static final String TERMINAL_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline';"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script';"
                    + " trusted-types default";

    private static final Pattern NAME = Pattern.compile("[a-z-]+(?:\\.min)?\\.([a-z]+)");
    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "svg", "image/svg+xml");

    private final String name;
    private final String type;
    private final byte[] content;

    private Asset(String name, String type, byte[] content) {
        this.name = name;
        this.type = type;
        this.content = content;
    }

    public static Optional<Asset> named(String name) throws IOException {
        var parts = NAME.matcher(name);
        String type = parts.matches() ? TYPES.get(parts.group(1)) : null;
        if (type == null) {
            return Optional.empty();
        }
        try (var in = Asset.class.getResourceAsStream("web/" + name)) {
            return in == null ? Optional.empty() : Optional.of(new Asset(name, type, in.readAllBytes()));
        }
    }

    public String type() {
        return type;
    }

    public byte[] content() {
        return content;
    }

    public String entityTag() {
        return '"' + Sha256.of(content) + '"';
    }

    /** All but its type and length. */
    public Map<String, String> headers() {
        return Map.of(
                "ETag", entityTag(),
                "Cache-Control", "no-cache",
                "Content-Security-Policy", name.equals(TERMINAL) ? TERMINAL_POLICY : POLICY,
                "X-Content-Type-Options", "nosniff",
                "Referrer-Policy", "same-origin",
                "Cross-Origin-Opener-Policy", "same-origin",
                "Cross-Origin-Resource-Policy", "same-origin");
    }
}
