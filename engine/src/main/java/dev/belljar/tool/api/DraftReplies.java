package dev.belljar.tool.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.record.IdempotencyClaim;
import dev.belljar.workspace.Modification;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.ReplayResult;
import dev.belljar.workspace.WriteResult;
import java.util.Optional;

/** The replies that are stored with a call's changes, for a retry that comes after the process died before answering. */
public final class DraftReplies {
    private DraftReplies() {}

    /** The project, with each change that is made through it noted under the claim's key. */
    public static Project keptFor(IdempotencyClaim claim, Project project) {
        claim.concerns(project);
        return project.with(
                (handle, made) -> claim.commit(handle, Optional.of(reply(made).toJson())));
    }

    /** A run's draft lacks what is worked out after the commit. Any other reply passes unchanged. */
    public static JsonNode complete(String tool, JsonNode reply) {
        boolean onProject = tool.equals(ToolNames.CODE_EXECUTE) || tool.equals(ToolNames.SHELL);
        if (onProject && reply instanceof ObjectNode draft && !draft.has("images")) {
            draft.putArray("images");

            draft.withArrayProperty("warnings")
                    .add(
                            "Belljar stopped after it had committed this run, so this reply may lack pictures and some warnings.");
        }
        return reply;
    }

    private static ToolReply reply(Modification made) {
        return switch (made) {
            case WriteResult written -> WrittenReply.of(written);
            case ReplayResult run -> ReplayReply.of(run);
        };
    }
}
