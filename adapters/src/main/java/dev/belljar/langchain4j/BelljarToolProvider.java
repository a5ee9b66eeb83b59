package dev.belljar.langchain4j;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.ModelReply;
import dev.belljar.client.ModelTools;
import dev.belljar.client.ToolInfo;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives an AI service the catalogue's tools, which it fetches for each request. A tool execution's result object is the
 * {@link ModelReply}. Immutable: each option returns a changed copy.
 */
public final class BelljarToolProvider implements ToolProvider {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final ModelTools tools;
    private final @Nullable Function<ToolProviderRequest, @Nullable String> user;
    private final boolean images;

    private BelljarToolProvider(
            ModelTools tools, @Nullable Function<ToolProviderRequest, @Nullable String> user, boolean images) {
        this.tools = tools;
        this.user = user;
        this.images = images;
    }

    /** All of the client's tools. */
    public static BelljarToolProvider of(BelljarClient client) {
        return of(ModelTools.of(client));
    }

    /** These tools, with their options. */
    public static BelljarToolProvider of(ModelTools tools) {
        return new BelljarToolProvider(Objects.requireNonNull(tools, "tools"), null, false);
    }

    /**
     * Acts for the user whom the application names for each request, as from its invocation parameters. A request for
     * which the function gives null fails, and never acts as the account.
     */
    public BelljarToolProvider withUser(Function<ToolProviderRequest, @Nullable String> id) {
        return new BelljarToolProvider(tools, Objects.requireNonNull(id, "id"), images);
    }

    /** Also gives the model a run's pictures. Not every model takes pictures in a tool's result. */
    public BelljarToolProvider withImages() {
        return new BelljarToolProvider(tools, user, true);
    }

    @Override
    public ToolProviderResult provideTools(ToolProviderRequest request) {
        var own = user == null
                ? tools
                : tools.forUser(Objects.requireNonNull(user.apply(request), "This request names no Belljar user."));
        var provided = ToolProviderResult.builder();
        own.list().forEach(tool -> provided.add(specification(tool), new Executor(own, tool.name(), images)));
        return provided.build();
    }

    private static ToolSpecification specification(ToolInfo tool) {
        return ToolSpecification.fromJson(JsonNodeFactory.instance
                .objectNode()
                .put("name", tool.name())
                .put("description", tool.description())
                .set("parameters", withBoundsInWords(tool.inputSchema()))
                .toString());
    }

    /**
     * LangChain4j's schema types have no bounds or defaults. It keeps an argument that has them as raw JSON, on which its
     * Vertex AI and Google GenAI modules throw.
     */
    private static JsonNode withBoundsInWords(String inputSchema) {
        try {
            var schema = JSON.readTree(inputSchema);
            for (var argument : schema.path("properties")) {
                var words = new StringBuilder(argument.path("description").asText());
                for (String label : List.of("Minimum", "Maximum", "Default")) {
                    var value = ((ObjectNode) argument).remove(label.toLowerCase(Locale.ROOT));
                    if (value != null) {
                        words.append(" %s: %s.".formatted(label, value));
                    }
                }
                ((ObjectNode) argument).put("description", words.toString());
            }
            return schema;
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private record Executor(ModelTools tools, String name, boolean images) implements ToolExecutor {
        @Override
        public String execute(ToolExecutionRequest request, Object memoryId) {
            return call(request).textAlone();
        }

        @Override
        public ToolExecutionResult executeWithContext(ToolExecutionRequest request, InvocationContext context) {
            var reply = call(request);
            var contents = new ArrayList<Content>();
            contents.add(TextContent.from(images ? reply.text() : reply.textAlone()));
            if (images) {
                reply.images()
                        .forEach(image -> contents.add(
                                ImageContent.from(Base64.getEncoder().encodeToString(image.data()), image.mimeType())));
            }
            return ToolExecutionResult.builder()
                    .isError(reply.refusal().isPresent())
                    .result(reply)
                    .resultContents(contents)
                    .build();
        }

        /** A call blocks for as long as its run, so it has a thread to itself. Cancelling the future kills the run. */
        @Override
        public CompletableFuture<ToolExecutionResult> executeAsync(
                ToolExecutionRequest request, InvocationContext context) {
            var result = new CompletableFuture<ToolExecutionResult>();
            return result.completeAsync(() -> executeWithContext(request, context), work -> start(work, result));
        }

        @SuppressWarnings("FutureReturnValueIgnored") // An interrupt cannot fail.
        private static void start(Runnable work, CompletableFuture<?> result) {
            var thread = new Thread(work, "belljar-tool-call");
            thread.setDaemon(true);
            thread.start();
            result.whenComplete((value, problem) -> {
                if (result.isCancelled()) {
                    thread.interrupt();
                }
            });
        }

        private ModelReply call(ToolExecutionRequest request) {
            return tools.call(name, Objects.requireNonNullElse(request.arguments(), ""));
        }
    }
}
