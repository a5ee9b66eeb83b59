package dev.belljar.http;

import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import io.javalin.http.Context;
import java.io.IOException;

/** Makes routes that read a whole body, and whose work is cancelled when the client goes. */
final class CancellableRoutes {
    /** A route that takes a body, and may run for long. */
    interface Work {
        void answer(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException;
    }

    private final Bodies bodies;
    private final Disconnects disconnects = new Disconnects();

    CancellableRoutes(Bodies bodies) {
        this.bodies = bodies;
    }

    Router.Route route(Work work) {
        return (context, caller) -> {
            var disconnected = new Cancellation();
            try (var in = bodies.ofCall(context.req())) {
                byte[] body = in.readAllBytes();
                try (var _ = disconnects.watch(context.req(), disconnected)) {
                    work.answer(context, body, caller, disconnected);
                }
            }
        };
    }
}
