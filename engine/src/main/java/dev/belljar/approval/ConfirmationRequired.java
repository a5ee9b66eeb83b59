package dev.belljar.approval;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;

/** The call may be repeated with this approval's id, once a person has approved it. */
public final class ConfirmationRequired extends BelljarException {
    private static final long serialVersionUID = 1;

    private final String approvalId;

    ConfirmationRequired(String approvalId, String message) {
        super(ErrorCode.CONFIRMATION_REQUIRED, message);
        this.approvalId = approvalId;
    }

    public String approvalId() {
        return approvalId;
    }

    @Override
    public ObjectNode toJson() {
        var body = super.toJson();
        body.withObjectProperty("error").put("approval_id", approvalId);
        return body;
    }
}
