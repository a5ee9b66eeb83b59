package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.record.Period;
import dev.belljar.workspace.Projects;
import java.util.Optional;

/** An account's limits and storage, for its own keys. An admin also learns here that a name is nobody's. */
record OwnAccountRoute(Belljar belljar) {
    void addTo(Router router) {
        router.query(Scope.TOOLS, "/v1/account", (_, caller) -> describe(caller));
    }

    private Object describe(Caller caller) {
        if (caller.user().isPresent()) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "Limits are those of the whole account, so a request for one " + Authenticator.USER_HEADER
                            + " cannot have them.");
        }
        String name = caller.account();
        return belljar.accounts()
                .find(name)
                .or(() -> Optional.of(belljar.accounts().unlisted(name)).filter(_ -> isInUse(caller)))
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "There is no account " + Text.quote(name) + ". Making a key for it makes one."))
                .toJson();
    }

    private boolean isInUse(Caller caller) {
        return caller.equals(Caller.LOCAL)
                || belljar.projects().open(caller, Projects.DEFAULT).isFolder()
                || !belljar.runs()
                        .usage(Optional.of(caller.account()), Period.ALWAYS)
                        .accounts()
                        .isEmpty();
    }
}
