package dev.belljar.mcp;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.belljar.core.Version;
import io.modelcontextprotocol.common.McpTransportContext;
import io.modelcontextprotocol.json.jackson2.JacksonMcpJsonMapper;
import io.modelcontextprotocol.modern.JsonRpc.JSONRPCRequest;
import io.modelcontextprotocol.modern.JsonRpc.JSONRPCResponse;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import io.modelcontextprotocol.modern.server.HmacRequestStateCodec;
import io.modelcontextprotocol.modern.server.McpAsyncResponse;
import io.modelcontextprotocol.modern.server.McpFeature;
import io.modelcontextprotocol.modern.server.McpRequestContext;
import io.modelcontextprotocol.modern.server.McpServer;
import io.modelcontextprotocol.modern.server.McpTransportResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.security.SecureRandom;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Revision 2026-07-28, in which each request describes itself. The SDK checks that description, and
 * answers {@code server/discover}.
 */
final class StatelessProtocol {
    static final String VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
    static final String CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";

    private static final String REQUEST_KEY = RpcRequest.class.getName();
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Belljar's own mapper would put the SDK's names in snake case. */
    private final ObjectMapper mapper = new ObjectMapper();

    private final McpServer server;

    StatelessProtocol(Map<String, Function<RpcRequest, ObjectNode>> shared, String instructions) {
        var json = new JacksonMcpJsonMapper(mapper);
        // Left to itself the SDK makes the same kind of key, and warns about it at each start. It seals nothing here.
        byte[] stateKey = new byte[32];
        RANDOM.nextBytes(stateKey);
        server = McpServer.builder()
                .serverInfo(McpSchema.Implementation.builder(HandshakeProtocol.SERVER_NAME, Version.CURRENT)
                        .build())
                .instructions(instructions)
                .jsonMapper(json)
                .requestStateCodec(HmacRequestStateCodec.builder()
                        .key(stateKey)
                        .jsonMapper(json)
                        .build())
                .feature(new SharedMethods(shared))
                .build();
    }

    RpcResponse answer(RpcRequest request) {
        // A request that names no revision is left to the SDK, whose error says so.
        var revision = request.meta(VERSION_KEY);
        var headers = request.peer().headers();
        if (revision.isTextual() && headers.isPresent() && !headers.get().repeat(revision.asText(), request)) {
            return RpcResponse.rejection(
                    request.id(), new McpException(ErrorCodes.HEADER_MISMATCH, MirrorHeaders.RULE));
        }
        var context = McpTransportContext.create(Map.of(REQUEST_KEY, request));
        var translated = new JSONRPCRequest(
                request.method(),
                mapper.convertValue(request.id(), Object.class),
                mapper.convertValue(request.params(), Object.class));
        var response = server.handleBlocking(context, translated).block();
        return switch (Objects.requireNonNull(response)) {
            case McpTransportResponse.Result result -> RpcResponse.of(mapper.valueToTree(result.response()));
            case McpTransportResponse.Error error ->
                new RpcResponse(status(error.response()), mapper.valueToTree(error.response()));
            default -> throw new IllegalStateException("No method streams through the SDK");
        };
    }

    private static int status(JSONRPCResponse failure) {
        return switch (Objects.requireNonNull(failure.error()).code()) {
            case ErrorCodes.METHOD_NOT_FOUND -> HttpServletResponse.SC_NOT_FOUND;
            case ErrorCodes.INTERNAL_ERROR -> HttpServletResponse.SC_INTERNAL_SERVER_ERROR;
            default -> HttpServletResponse.SC_BAD_REQUEST;
        };
    }

    /** In place of the SDK's tools feature, which would need a second mapping of each tool and result. */
    private record SharedMethods(Map<String, Function<RpcRequest, ObjectNode>> handlers) implements McpFeature {
        @Override
        public Set<String> methods() {
            return handlers.keySet();
        }

        @Override
        public void capabilities(McpSchema.ServerCapabilities.Builder capabilities) {
            capabilities.tools(false).resources(false, false);
        }

        @Override
        public Mono<McpAsyncResponse<Mapped>> handle(McpRequestContext context, @Nullable Object params) {
            var request = (RpcRequest)
                    Objects.requireNonNull(context.transportContext().get(REQUEST_KEY));
            return Mono.fromSupplier(() -> McpAsyncResponse.result(map(request)));
        }

        private Mapped map(RpcRequest request) {
            var result = Objects.requireNonNull(handlers.get(request.method())).apply(request);
            if (!request.method().equals(ToolMethods.CALL)) {
                // Never cached: files change, and descriptions do when a back end becomes usable.
                result.put("ttlMs", 0).put("cacheScope", "private");
            }
            result.putIfAbsent("resultType", TextNode.valueOf("complete"));
            return new Mapped(result);
        }
    }

    private record Mapped(@JsonValue ObjectNode fields) implements McpSchema.Result {
        @Override
        public String resultType() {
            return fields.path("resultType").asText();
        }

        @Override
        public Map<String, Object> meta() {
            return Map.of();
        }
    }
}
