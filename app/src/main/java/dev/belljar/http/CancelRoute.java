package dev.belljar.http;

import dev.belljar.account.Scope;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.replica.Replica;
import dev.belljar.replica.Replicas;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.Comparator;
import java.util.stream.Stream;

/** Cancels a named call, on whichever replica has it. */
record CancelRoute(NamedCalls calls, Replicas replicas, Forwarder.Factory forwarders) {
    /** Neither an account's rate nor a server's stop may keep a call from being cancelled. */
    void addTo(Router router) {
        router.scopedWhileDraining(Scope.TOOLS, "/v1/calls/{call_id}/cancel", this::answer, HandlerType.POST);
    }

    private void answer(Context context, Caller caller) throws IOException {
        var here = calls.cancel(caller, PathNames.of(context));
        var elsewhere =
                forwarders
                        .of(context)
                        .askEach(() ->
                                replicas.others().stream().map(Replica::id).toList())
                        .stream()
                        .map(reply -> Json.MAPPER.convertValue(reply, NamedCalls.Outcome.class));
        Replies.send(
                context.res(),
                200,
                Stream.concat(Stream.of(here.join()), elsewhere)
                        .max(Comparator.comparing(NamedCalls.Outcome::state))
                        .orElseThrow());
    }
}
