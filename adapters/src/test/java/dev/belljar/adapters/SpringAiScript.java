package dev.belljar.adapters;

import java.util.ArrayList;
import java.util.List;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import tools.jackson.databind.json.JsonMapper;

/** A model that calls one tool, and then answers with the text that it got. */
public final class SpringAiScript implements ChatModel {
    final List<Prompt> prompts = new ArrayList<>();
    private final AssistantMessage.ToolCall call;

    public SpringAiScript(String tool, String arguments) {
        call = new AssistantMessage.ToolCall("1", "function", tool, arguments);
    }

    @Override
    public ChatOptions getOptions() {
        return ToolCallingChatOptions.builder().build();
    }

    @Override
    public ChatResponse call(Prompt prompt) {
        prompts.add(prompt);
        var messages = prompt.getInstructions();
        var reply = messages.get(messages.size() - 1) instanceof ToolResponseMessage result
                ? new AssistantMessage(textOf(result.getResponses().get(0).responseData()))
                : AssistantMessage.builder()
                        .content("")
                        .toolCalls(List.of(call))
                        .build();
        return new ChatResponse(List.of(new Generation(reply)));
    }

    private static String textOf(String json) {
        var value = JsonMapper.shared().readTree(json);
        return value.isString() ? value.asString() : json;
    }
}
