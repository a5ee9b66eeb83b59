package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.account.Names;
import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Doc;
import dev.belljar.core.ErrorCode;
import dev.belljar.record.ListedRun;
import dev.belljar.record.Period;
import dev.belljar.record.RunFilter;
import dev.belljar.record.Runs;
import dev.belljar.record.UsageReport;
import dev.belljar.workspace.versions.RunChanges;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The record of runs, and usage. */
record RunRoutes(Belljar belljar) {
    private static final String RUNS = "/v1/runs";
    private static final int USUAL_PAGE = 100;

    /** Some of the caller's runs. */
    record RunPage(
            @Doc("Newest first.") List<ListedRun> runs,

            @Doc("Send it as cursor for the next page; null on the last.") @Nullable
            String nextCursor) {}

    void addTo(Router router) {
        router.query(Scope.TOOLS, RUNS, this::list);
        router.scoped(Scope.TOOLS, RUNS + "/{run_id}", this::show, HandlerType.GET, HandlerType.HEAD);
        router.query(Scope.TOOLS, "/v1/projects/{project}/runs/{run_id}", this::changes);
        router.query(Scope.TOOLS, "/v1/usage", this::ownUsage);
        router.query(Scope.ADMIN, "/v1/admin/usage", (context, _) -> allUsage(context));
    }

    private RunPage list(Context context, Caller caller) {
        var query = new QueryValues(context, "project", "cursor", "limit");
        var own = RunFilter.of(caller);
        var filter = query.text("project")
                .map(name -> own.on(belljar.projects().open(caller, name)))
                .orElse(own);
        int size = query.number("limit", 1, Runs.MAX_PAGE).map(Long::intValue).orElse(USUAL_PAGE);
        var page = belljar.runs().list(filter, query.text("cursor"), size);
        return new RunPage(belljar.runs().withStates(page.items()), page.next().orElse(null));
    }

    private void show(Context context, Caller caller) throws IOException {
        Replies.stream(context.res(), belljar.runs().show(RunFilter.of(caller), PathNames.of(context)));
    }

    private RunChanges changes(Context context, Caller caller) {
        return belljar.projects().open(caller, PathNames.of(context)).stateOf(context.pathParam("run_id"));
    }

    private UsageReport ownUsage(Context context, Caller caller) {
        if (caller.user().isPresent()) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "Usage is that of the whole account, so a request for one " + Authenticator.USER_HEADER
                            + " cannot have it.");
        }
        return usage(Optional.of(caller.account()), new QueryValues(context, "since", "until"));
    }

    private UsageReport allUsage(Context context) {
        var query = new QueryValues(context, "account", "since", "until");
        return usage(query.text("account").map(Names::account), query);
    }

    private UsageReport usage(Optional<String> account, QueryValues query) {
        return belljar.runs().usage(account, Period.parse(query.text("since"), query.text("until")));
    }
}
