package dev.belljar.springai;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.ModelTools;
import dev.belljar.client.ToolInfo;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.definition.ToolDefinition;

/**
 * Gives a chat client the catalogue's tools, which it fetches each time that Spring AI asks. Immutable: each option
 * returns a changed copy.
 */
public final class BelljarToolCallbackProvider implements ToolCallbackProvider {
    private final ModelTools tools;
    private final Optional<String> userKey;

    private BelljarToolCallbackProvider(ModelTools tools, Optional<String> userKey) {
        this.tools = Objects.requireNonNull(tools, "tools");
        this.userKey = userKey;
    }

    /** All of the client's tools. */
    public static BelljarToolCallbackProvider of(BelljarClient client) {
        return of(ModelTools.of(client));
    }

    /** These tools, with their options. */
    public static BelljarToolCallbackProvider of(ModelTools tools) {
        return new BelljarToolCallbackProvider(tools, Optional.empty());
    }

    /**
     * Acts for the user whose id the application has put in the tool context under this key. A call whose context has no
     * string there fails, and never acts as the account.
     */
    public BelljarToolCallbackProvider withUserFromContext(String key) {
        return new BelljarToolCallbackProvider(tools, Optional.of(key));
    }

    @Override
    public ToolCallback[] getToolCallbacks() {
        return tools.list().stream().map(Callback::new).toArray(ToolCallback[]::new);
    }

    private ModelTools toolsFor(@Nullable ToolContext context) {
        if (userKey.isEmpty()) {
            return tools;
        }
        if (context != null && context.getContext().get(userKey.get()) instanceof String id) {
            return tools.forUser(id);
        }
        throw new IllegalStateException("The tool context has no Belljar user: no string under " + userKey.get() + ".");
    }

    private final class Callback implements ToolCallback {
        private final ToolDefinition definition;

        Callback(ToolInfo tool) {
            this.definition = ToolDefinition.builder()
                    .name(tool.name())
                    .description(tool.description())
                    .inputSchema(tool.inputSchema())
                    .build();
        }

        @Override
        public ToolDefinition getToolDefinition() {
            return definition;
        }

        @Override
        public String call(String input) {
            return call(input, null);
        }

        /** As JSON, like any Spring AI tool's result: its Gemini model throws on plain text. A refusal is JSON already. */
        @Override
        public String call(String input, @Nullable ToolContext context) {
            var reply = toolsFor(context).call(definition.name(), input);
            return reply.refusal().isPresent()
                    ? reply.text()
                    : TextNode.valueOf(reply.textAlone()).toString();
        }
    }
}
