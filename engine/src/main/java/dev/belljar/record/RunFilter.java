package dev.belljar.record;

import dev.belljar.core.Caller;
import dev.belljar.workspace.Project;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Which runs are meant. What is absent narrows nothing.
 *
 * @param user the empty string stands for the account's own runs
 */
public record RunFilter(Optional<String> account, Optional<String> user, Optional<String> projectId) {
    /** For the operator. */
    public static final RunFilter ALL = new RunFilter(Optional.empty(), Optional.empty(), Optional.empty());

    /** The caller's own, and no others. */
    public static RunFilter of(Caller caller) {
        return new RunFilter(
                Optional.of(caller.account()), Optional.of(caller.user().orElse("")), Optional.empty());
    }

    public RunFilter on(Project project) {
        return new RunFilter(account, user, Optional.of(project.id()));
    }

    /** A condition with a question mark for each of {@link #values}. */
    String condition() {
        return "1 = 1" + account.map(_ -> " AND account = ?").orElse("")
                + user.map(_ -> " AND user_id = ?").orElse("")
                + projectId.map(_ -> " AND project = ? AND project <> ''").orElse("");
    }

    Object[] values(Object... more) {
        return Stream.concat(Stream.of(account, user, projectId).flatMap(Optional::stream), Stream.of(more))
                .toArray();
    }
}
