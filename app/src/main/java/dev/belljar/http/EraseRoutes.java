package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.workspace.versions.EraseResult;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Ends a session, or erases a project or a user, for good. Asked by another replica, this one only ends its sessions. */
record EraseRoutes(Belljar belljar, Forwarder.Factory forwarders) {
    static final String SESSION = Routes.SESSIONS + "/{session_id}/close";
    static final String PROJECT = "/v1/projects/{project}/erase";
    static final String USER = "/v1/users/{user}/erase";

    void session(Context context, Caller caller) throws IOException {
        String id = PathNames.of(context);
        var owned = belljar.sessions().owned(caller, id);
        if (forwarders
                .of(context)
                .askEach(() -> owned.owner().stream().toList())
                .isEmpty()) {
            belljar.sessions().close(caller, id);
        }
        Replies.send(context.res(), 200, Map.of("session_id", id));
    }

    void project(Context context, Caller caller) throws IOException {
        CallHeaders.refuseIdempotencyKey(context.req());
        String name = PathNames.of(context);
        erase(
                context,
                caller,
                () -> belljar.sessions().closeOn(caller, name),
                elsewhere -> belljar.eraseProject(caller, name, elsewhere));
    }

    void user(Context context, Caller caller) throws IOException {
        CallHeaders.refuseIdempotencyKey(context.req());
        String user = Names.user(PathNames.of(context));
        if (!caller.user().orElse(user).equals(user)) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "A request made for one " + Authenticator.USER_HEADER + " cannot erase another.");
        }
        var erased = new Caller(caller.account(), Optional.of(user));
        erase(
                context,
                erased,
                () -> belljar.sessions().erase(erased),
                elsewhere -> belljar.eraseUser(caller.account(), user, elsewhere));
    }

    private void erase(Context context, Caller whose, Runnable sessionsOnly, Function<Runnable, EraseResult> all)
            throws IOException {
        var forwarder = forwarders.of(context);
        if (forwarder.isFromReplica()) {
            sessionsOnly.run();
            Replies.send(context.res(), 200, Map.of());
        } else {
            Replies.send(
                    context.res(),
                    200,
                    all.apply(() -> forwarder.askEach(() -> belljar.sessions().otherOwners(whose))));
        }
    }
}
