package dev.belljar.http;

import dev.belljar.account.KeyInfo;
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
final class Authenticator {
    static final String USER_HEADER = "Belljar-User";
    static final String ACCOUNT_HEADER = "Belljar-Account";
    private static final String SCHEME = "Bearer ";

    /** The attribute of a request whose key has passed. */
    private static final String ACCOUNT = Authenticator.class.getName();

    private static final String ADMIN = ACCOUNT + ".admin";

    private final Keys keys;
    private final ConnectionLimits connections;
    private final ReplyBacklog backlog;

    Authenticator(Keys keys, ConnectionLimits connections, ReplyBacklog backlog) {
        this.backlog = backlog;
        this.keys = keys;
        this.connections = connections;
    }

    /** Empty until the request has been identified. */
    static Optional<String> account(HttpServletRequest request) {
        return Optional.ofNullable((String) request.getAttribute(ACCOUNT));
    }

    /** Whether an admin acts for the account. The account's rate then neither counts the request nor stops it. */
    static boolean isAdmin(HttpServletRequest request) {
        return request.getAttribute(ADMIN) != null;
    }

    Caller identify(HttpServletRequest request, Scope needed) {
        var key = key(request);
        var named = single(request, ACCOUNT_HEADER).map(Names::account);
        // It could make itself any key of that account. Naming the account shows that this is no accident.
        if (key.scope() == Scope.ADMIN && named.isPresent() && !needed.isServerWide()) {
            request.setAttribute(ADMIN, true);
            return admit(request, named.get(), Optional.of(key.id()));
        }
        if (!key.scope().covers(needed)) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "This route needs a key with the scope " + needed.wireName() + ", and this key's is "
                            + key.scope().wireName() + ".");
        }
        if (key.scope() != Scope.ADMIN && !named.orElse(key.account()).equals(key.account())) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN, "Only an admin key can name another account in " + ACCOUNT_HEADER + ".");
        }
        return admit(request, key.account(), Optional.of(key.id()));
    }

    /** For a route that a key of any scope opens. */
    Caller identifyAny(HttpServletRequest request) {
        return identify(request, key(request).scope());
    }

    KeyInfo key(HttpServletRequest request) {
        String key = single(request, "Authorization")
                .filter(value -> value.regionMatches(true, 0, SCHEME, 0, SCHEME.length()))
                .map(value -> value.substring(SCHEME.length()).strip())
                .orElseThrow(() -> unauthorized("Send a key in the header `Authorization: Bearer KEY`."));
        return keys.find(key)
                .orElseThrow(() -> unauthorized("This server does not know that key, or it has been revoked."));
    }

    /** For a route that is meant for an agent's host, which must never hold a key that can also approve. */
    static void refuseActingForAnAccount(HttpServletRequest request) {
        if (single(request, ACCOUNT_HEADER).isPresent()) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "This route takes no " + ACCOUNT_HEADER + ". Use a key of the account, with the scope tools.");
        }
    }

    /** A request with no key is the account's. A browser adds Origin to every POST, and a page cannot prevent that. */
    Caller identifyOr(String account, HttpServletRequest request) {
        refuseActingForAnAccount(request);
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
        return admit(request, new Caller(account, single(request, USER_HEADER).map(Names::user)), keyId);
    }

    Caller admit(HttpServletRequest request, Caller caller, Optional<String> keyId) {
        // Before its share is checked, so that the log says which account was turned away.
        Exchange.of(request).belongsTo(caller);
        if (account(request).isEmpty()) {
            backlog.admit(caller.account());
            connections.claim(request, caller.account(), keyId);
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
