package dev.belljar.http;

import dev.belljar.account.Scope;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.lasting.LastingSandboxes;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.Optional;

/** A sandbox's processes and ports, which E2B's routes do not tell. Asking is no run, and resumes nothing. */
record ActivityRoute(LastingSandboxes sandboxes, Forwarder.Factory forwarders) {
    void addTo(Router router) {
        router.scoped(
                Scope.TOOLS, "/v1/sandboxes/{sandbox_id}/activity", this::answer, HandlerType.GET, HandlerType.HEAD);
    }

    private void answer(Context context, Caller caller) throws IOException {
        String id = sandboxes.registry().require(caller, PathNames.of(context)).id();
        forwarders
                .of(context)
                .serve(
                        Optional.of(sandboxes.owned(id)),
                        new byte[0],
                        new Cancellation(),
                        () -> Replies.send(context.res(), 200, sandboxes.activity(caller, id)));
    }
}
