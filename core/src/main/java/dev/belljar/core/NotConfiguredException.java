package dev.belljar.core;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Locale;

/** No sandbox can be made until the operator changes something on the machine. */
public final class NotConfiguredException extends BelljarException {
    private static final long serialVersionUID = 1;

    /** The causes that have different remedies. */
    public enum Reason {
        UNSUPPORTED_SYSTEM,
        BUBBLEWRAP_MISSING,
        USER_NAMESPACES_REFUSED,
        CONTAINER_FORBIDS_NAMESPACES,
        CONTAINER_FORBIDS_PROC,
        CGROUPS_UNAVAILABLE,
        DOCKER_UNREACHABLE,
        DOCKER_RUNTIME_MISSING,
        IMAGE_UNAVAILABLE,
        INTERPRETER_MISSING,
        TRIAL_RUN_FAILED;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private final Reason reason;
    private final String detail;
    private final String remediation;

    /** The detail says what was tried and what happened; the remediation, what to do. Both are whole sentences. */
    public NotConfiguredException(Reason reason, String detail, String remediation) {
        super(ErrorCode.UNAVAILABLE, detail + " " + remediation);
        this.reason = reason;
        this.detail = detail;
        this.remediation = remediation;
    }

    public Reason reason() {
        return reason;
    }

    public String detail() {
        return detail;
    }

    public String remediation() {
        return remediation;
    }

    @Override
    public ObjectNode toJson() {
        return Json.object()
                .put("_not_configured", true)
                .put("reason", reason.wireName())
                .put("detail", detail)
                .put("remediation", remediation);
    }
}
