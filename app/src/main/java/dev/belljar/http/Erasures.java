package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Map;

/** Ends a session, or erases a project or a user, for good. */
record Erasures(Belljar belljar) {
    static final String SESSION = Routes.SESSIONS + "/{session_id}/close";
    static final String PROJECT = "/v1/projects/{project}/erase";
    static final String USER = "/v1/users/{user}/erase";

    void session(Context context, Caller caller) throws IOException {
        String id = PathNames.of(context);
        belljar.sessions().close(caller, id);
        Replies.send(context.res(), 200, Map.of("session_id", id));
    }

    void project(Context context, Caller caller) throws IOException {
        CallHeaders.refuseIdempotencyKey(context.req());
        Replies.send(context.res(), 200, belljar.eraseProject(caller, PathNames.of(context)));
    }

    void user(Context context, Caller caller) throws IOException {
        CallHeaders.refuseIdempotencyKey(context.req());
        String user = Names.user(PathNames.of(context));
        if (!caller.user().orElse(user).equals(user)) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN, "A request made for one " + Callers.USER_HEADER + " cannot erase another.");
        }
        Replies.send(context.res(), 200, belljar.eraseUser(caller.account(), user));
    }
}
