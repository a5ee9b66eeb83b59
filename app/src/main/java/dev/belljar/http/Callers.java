package dev.belljar.http;

import dev.belljar.account.Keys;
import dev.belljar.account.Names;
import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.Optional;

/** Tells from a request's headers whose it is, whether its key may make it, and whether its account has room for it. */
final class Callers {
    static final String USER_HEADER = "Belljar-User";
    private static final String SCHEME = "Bearer ";

    /** The attribute of a request whose key has passed. */
    private static final String ACCOUNT = Callers.class.getName();

    private final Keys keys;
    private final Connections connections;
    private final Backlog backlog;

    Callers(Keys keys, Connections connections, Backlog backlog) {
        this.backlog = backlog;
        this.keys = keys;
        this.connections = connections;
    }

    /** Empty until the request has been identified. */
    static Optional<String> account(HttpServletRequest request) {
        return Optional.ofNullable((String) request.getAttribute(ACCOUNT));
    }

    Caller identify(HttpServletRequest request, Scope needed) {
        String key = single(request, "Authorization")
                .filter(value -> value.regionMatches(true, 0, SCHEME, 0, SCHEME.length()))
                .map(value -> value.substring(SCHEME.length()).strip())
                .orElseThrow(() -> unauthorized("Send a key in the header `Authorization: Bearer KEY`."));
        var grant = keys.find(key)
                .orElseThrow(() -> unauthorized("This server does not know that key, or it has been revoked."));
        if (!grant.scope().covers(needed)) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "This route needs a key with the scope " + needed.wireName() + ", and this key's is "
                            + grant.scope().wireName() + ".");
        }
        return admit(request, grant.account(), Optional.of(grant.id()));
    }

    /** A request with no key is the account's. A browser adds Origin to every POST, and a page cannot prevent that. */
    Caller identifyOr(String account, HttpServletRequest request) {
        if (request.getHeader("Authorization") != null) {
            return identify(request, Scope.TOOLS);
        }
        if (request.getHeader("Origin") != null) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN, "A request with an Origin, as a web page's has, needs a key.");
        }
        return admit(request, account, Optional.empty());
    }

    private Caller admit(HttpServletRequest request, String account, Optional<String> keyId) {
        var caller = new Caller(account, single(request, USER_HEADER).map(Names::user));
        // Before its share is checked, so that the log says which account was turned away.
        Exchange.of(request).belongsTo(caller);
        if (account(request).isEmpty()) {
            backlog.admit(caller.account());
            connections.claim(request, account, keyId);
            request.setAttribute(ACCOUNT, caller.account());
        }
        return caller;
    }

    /** With two, a proxy and this server might each believe a different one. */
    static Optional<String> single(HttpServletRequest request, String header) {
        var values = Collections.list(request.getHeaders(header));
        if (values.size() > 1) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "Send the header " + header + " only once.");
        }
        return values.stream().findFirst();
    }

    private static BelljarException unauthorized(String problem) {
        return new BelljarException(
                ErrorCode.UNAUTHORIZED,
                problem + " `belljar keys create --account NAME`, with the server's --data, makes one.");
    }
}
