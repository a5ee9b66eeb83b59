package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import java.util.concurrent.atomic.AtomicLong;

/** A batch's answers all wait for its last one, so their size together has a bound. */
final class BatchSizeLimit {
    private static final ByteSize ROOM = ByteSize.mebibytes(4);
    private static final int NODE_OVERHEAD = 16;

    /** One that is no larger than its refusal would be is always kept. */
    private static final int SMALL = 4 << 10;

    private final AtomicLong used = new AtomicLong();

    /** The answer; or, once the earlier ones have filled the room, an error in place of a large one. */
    RpcResponse fit(RpcResponse answer) {
        long size = size(answer.message());
        if (size <= SMALL || used.getAndAdd(size) < ROOM.bytes()) {
            return answer;
        }
        var refusal = new BelljarException(
                ErrorCode.TOO_LARGE,
                "This request was carried out, but its answer is left out: those of its batch are over " + ROOM
                        + " together. Send such requests one by one.");
        return RpcResponse.error(
                answer.message().path("id"),
                new McpException(ErrorCodes.INTERNAL_ERROR, refusal.getMessage(), refusal.toJson()));
    }

    private static long size(JsonNode node) {
        return NODE_OVERHEAD
                + (node.isTextual()
                        ? node.asText().length()
                        : node.valueStream().mapToLong(BatchSizeLimit::size).sum());
    }
}
