package dev.belljar.e2b;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;

/** A refusal whose status or wording E2B's SDKs go by. */
final class E2bException extends BelljarException {
    private static final long serialVersionUID = 1;

    final int status;
    final transient ObjectNode more = Json.object();

    private E2bException(ErrorCode code, int status, String message) {
        super(code, message);
        this.status = status;
    }

    /** It is killed, paused or unknown. */
    static E2bException notRunning(String id) {
        var refused = new E2bException(ErrorCode.NOT_FOUND, 502, "The sandbox was not found");
        refused.more.put("sandboxId", id);
        return refused;
    }

    static E2bException portClosed(String id, int port) {
        var refused = new E2bException(ErrorCode.NOT_FOUND, 502, "The sandbox is running but port is not open");
        refused.more.put("sandboxId", id).put("port", port);
        return refused;
    }

    static E2bException badGateway(String message) {
        return new E2bException(ErrorCode.INVALID_ARGUMENT, 502, message);
    }

    static E2bException notOffered(String what, String instead) {
        return new E2bException(
                ErrorCode.INVALID_ARGUMENT, 501, ("Belljar does not offer " + what + ". " + instead).strip());
    }
}
