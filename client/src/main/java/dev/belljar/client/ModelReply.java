package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.client.internal.Wire;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** What came of a model's call to a tool: a result, or a refusal that the model can act on. */
public final class ModelReply {
    private final String text;
    private final List<Picture> images;
    private final Optional<Reply> result;
    private final Optional<BelljarException> refusal;

    /** From the result of MCP's {@code tools/call}. */
    ModelReply(JsonNode presented) {
        var reply = new Reply(presented);
        var content = reply.list("content", Reply::new);
        this.text = content.stream()
                .filter(item -> item.string("type").equals("text"))
                .map(item -> item.string("text"))
                .collect(Collectors.joining("\n"));
        this.images = content.stream()
                .filter(item -> item.string("type").equals("image"))
                .map(item -> new Picture(
                        Wire.object().put("mime_type", item.string("mimeType")).put("data", item.string("data"))))
                .toList();
        this.result = Optional.of(new Reply(reply.object("structuredContent")));
        this.refusal = Optional.empty();
    }

    ModelReply(BelljarException refusal) {
        this.text = refusal.json();
        this.images = List.of();
        this.result = Optional.empty();
        this.refusal = Optional.of(refusal);
    }

    /** What to give the model. It is the text that MCP gives: at most 30,000 characters, with any cut marked. */
    public String text() {
        return text;
    }

    /** For a model that cannot be given {@link #images}: the text, and a line that says so if there are any. */
    public String textAlone() {
        return images.isEmpty()
                ? text
                : text + "\nPictures cannot be passed on to you here. Print the values that you need.";
    }

    /** The pictures that go with the text, in its order, without their paths. */
    public List<Picture> images() {
        return images;
    }

    /** The structured result, for the application, without the pictures' data. Empty for a refusal. */
    public Optional<Reply> result() {
        return result;
    }

    /** Why the call was refused, if it was. A program that fails is no refusal. */
    public Optional<BelljarException> refusal() {
        return refusal;
    }

    @Override
    public String toString() {
        return text;
    }
}
