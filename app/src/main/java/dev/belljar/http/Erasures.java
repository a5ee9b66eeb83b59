package dev.belljar.http;

import dev.belljar.account.Names;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.project.Projects;
import dev.belljar.tool.PercentCoding;
import io.javalin.http.Context;
import java.io.IOException;

/**
 * Erases a project or a user, for good. These are POST and not DELETE: clients resolve dots before they send, so the
 * DELETE of a file named {@code ..} would arrive as that of its project.
 */
final class Erasures {
    static final String PROJECT = "/v1/projects/{project}/erase";
    static final String USER = "/v1/users/{user}/erase";

    private static final int NAME_SEGMENT = 3;

    private final Projects projects;

    Erasures(Projects projects) {
        this.projects = projects;
    }

    void project(Context context, Caller caller) throws IOException {
        Replies.send(context.res(), 200, projects.open(caller, name(context)).erase());
    }

    void user(Context context, Caller caller) throws IOException {
        String user = Names.user(name(context));
        if (!caller.user().orElse(user).equals(user)) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN, "A request made for one " + Callers.USER_HEADER + " cannot erase another.");
        }
        Replies.send(context.res(), 200, projects.eraseUser(caller.account(), user));
    }

    private static String name(Context context) {
        if (context.req().getQueryString() != null) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "This route takes no query. Nothing was erased.");
        }
        return PercentCoding.decode(context.req().getRequestURI().split("/", -1)[NAME_SEGMENT]);
    }
}
