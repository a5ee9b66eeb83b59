package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.PathSelection;
import java.util.Optional;

/**
 * A session's mode and files.
 *
 * @param project present in full mode
 */
record Binding(Optional<String> project, PathSelection inputs) {
    private static final Binding RESTRICTED = new Binding(Optional.empty(), PathSelection.ALL);

    /** @param own the session's, unless it is new */
    static Binding of(SessionRequest request, Optional<Binding> own, SessionLimits limits) {
        // It is the way out of a mode or project that no longer suits, so neither can stand in its way.
        if (SessionCommand.in(request.code()) instanceof SessionCommand.Close) {
            return own.orElse(RESTRICTED);
        }
        var mode = request.mode().or(() -> own.map(Binding::mode)).orElse(limits.usualMode());
        // A call that keeps nothing takes the session's as defaults, and is not held to them.
        var bound = own.flatMap(Binding::project).filter(_ -> request.persistent());
        if (mode == SessionMode.RESTRICTED) {
            if (bound.isPresent()) {
                throw invalid("This session is in full mode, and cannot go back to restricted. Leave out mode");
            }
            return RESTRICTED;
        }
        if (!limits.allowFull()) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN,
                    "The operator has turned mode \"full\" off. For files and other modules, run Python in a tool that has /work.");
        }
        String project =
                request.project().or(() -> own.flatMap(Binding::project)).orElse(Projects.DEFAULT);
        if (bound.isPresent() && !bound.get().equals(project)) {
            throw invalid("This session works on the project " + Text.quote(bound.get()) + ", so project cannot be "
                    + Text.quote(project) + ". Leave it out");
        }
        var earlier = own.filter(binding -> binding.project().equals(Optional.of(project)));
        return new Binding(
                Optional.of(project),
                request.inputs()
                        .orElse(earlier.map(binding -> binding.inputs().asFarAsThere())
                                .orElse(PathSelection.ALL)));
    }

    CallPlan plan(boolean trusted) {
        return new CallPlan(mode(), project, inputs, trusted);
    }

    SessionMode mode() {
        return project.isPresent() ? SessionMode.FULL : SessionMode.RESTRICTED;
    }

    private static BelljarException invalid(String problem) {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT, problem + ", use another session_id, or end this one with %close.");
    }
}
