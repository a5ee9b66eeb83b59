package dev.belljar.http;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.PercentCoding;
import io.javalin.http.Context;

/**
 * The name in a route {@code /v1/KIND/NAME/ACTION}. Those are POST and never DELETE: clients resolve dots before they
 * send, so the DELETE of a file named {@code ..} would arrive as that of something else.
 */
final class PathNames {
    private static final int NAME_SEGMENT = 3;

    private PathNames() {}

    static String of(Context context) {
        if (context.req().getQueryString() != null) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "This route takes no query. Nothing was changed.");
        }
        return besideAQuery(context);
    }

    static String besideAQuery(Context context) {
        return PercentCoding.decode(context.req().getRequestURI().split("/", -1)[NAME_SEGMENT]);
    }
}
