package dev.belljar.tool.code;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.approval.Proposal;
import dev.belljar.core.Json;
import dev.belljar.egress.Access;
import dev.belljar.tool.api.Parameter;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.PathSelection;
import java.time.Duration;

/** What both confirmed tools tell a person about a call, beside its code. */
final class ConfirmationDetails {
    private ConfirmationDetails() {}

    static ObjectNode timeout(Duration limit) {
        return Json.object().put("timeout", Parameter.inSeconds(limit) + " s");
    }

    /** An approval is for this much, and holds for no call that could reach more. */
    static ObjectNode network(Access access) {
        return access.isNone() ? Json.object() : Json.object().put("network", access.describe());
    }

    /** One name may mean another folder in another process, so the folder is part of the call. */
    static ObjectNode files(String name, Project project, PathSelection inputs) {
        var details = Json.object().put(Proposal.PROJECT, name);
        project.folder().ifPresent(folder -> details.put("folder", folder.toString()));
        if (!inputs.texts().equals(PathSelection.ALL.texts())) {
            inputs.texts().forEach(details.putArray("input_files")::add);
        }
        return details;
    }
}
