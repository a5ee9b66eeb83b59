package dev.belljar.e2b;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.lasting.Helper;
import dev.belljar.lasting.LastingSandbox;
import dev.belljar.lasting.User;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.MultiPart;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.util.BufferUtil;

/** Writes the files of one request, in turn, as their bytes arrive. */
final class Uploads implements AutoCloseable {
    private static final int CHUNK = 64 << 10;
    private static final int MAX_PARTS = 10_000;
    private static final int MAX_PART_HEAD = 16 << 10;

    /** Jetty's reading of it would take a backslash for an escape, which forms do not. */
    private static final Pattern FILENAME = Pattern.compile("(?s);\\s*filename=(?:\"(.*)\"|([^;\"]*))");

    private static final Pattern FILE_FIELD = Pattern.compile(";\\s*name=\"?file\"?\\s*(?:;|$)");

    private final LastingSandbox.Helpers helpers;
    private final User user;
    private final Map<String, String> metadata;
    private final ArrayNode written = Json.MAPPER.createArrayNode();
    private Optional<Helper> current = Optional.empty();

    Uploads(LastingSandbox.Helpers helpers, User user, Map<String, String> metadata) {
        this.helpers = helpers;
        this.user = user;
        this.metadata = metadata;
    }

    void take(InputStream content, String path) throws IOException {
        var helper = begin(path);
        byte[] buffer = new byte[CHUNK];
        for (int count; (count = content.readNBytes(buffer, 0, CHUNK)) > 0; ) {
            helper.write(buffer, 0, count);
        }
        finish();
    }

    /** @param only the path of the one file, in place of its own name */
    void takeParts(InputStream body, String type, Optional<String> only) throws IOException {
        String boundary = MultiPart.extractBoundary(type);
        if (boundary == null) {
            throw Fields.wrong("A multipart body's boundary", "given");
        }
        var parts = new Parts(only);
        var parser = new MultiPart.Parser(boundary, parts);
        parser.setMaxParts(MAX_PARTS);
        parser.setPartHeadersMaxLength(MAX_PART_HEAD);
        for (boolean last = false; !last; ) {
            byte[] chunk = body.readNBytes(CHUNK);
            last = chunk.length < CHUNK;
            parser.parse(Content.Chunk.from(ByteBuffer.wrap(chunk), last));
            parts.carryOut();
        }
    }

    JsonNode written() {
        return written;
    }

    @Override
    public void close() {
        current.ifPresent(Helper::close);
        current = Optional.empty();
    }

    private Helper begin(String given) throws IOException {
        String path = user.resolve(given);
        var helper = helpers.start("write", Map.of("path", path, "metadata", metadata));
        current = Optional.of(helper);
        var _ = helper.answer();
        var entry = written.addObject()
                .put("name", path.substring(path.lastIndexOf('/') + 1))
                .put("type", "file")
                .put("path", path);
        if (!metadata.isEmpty()) {
            entry.putPOJO("metadata", metadata);
        }
        return helper;
    }

    private void finish() throws IOException {
        if (current.isPresent()) {
            var _ = current.get().finish();
            close();
        }
    }

    /** The parser swallows what its listener throws, so this only notes what is to be done. */
    private final class Parts implements MultiPart.Parser.Listener {
        private final Optional<String> only;
        private final List<Gate.Answer> steps = new ArrayList<>();
        private String disposition = "";

        Parts(Optional<String> only) {
            this.only = only;
        }

        @Override
        public void onPartHeader(String name, String value) {
            if (name.equalsIgnoreCase("Content-Disposition")) {
                disposition = value;
            }
        }

        @Override
        public void onPartHeaders() {
            var name = FILENAME.matcher(disposition);
            var path = only.or(() -> name.find() ? Optional.of(unescaped(name)) : Optional.empty());
            if (FILE_FIELD.matcher(disposition).find()) {
                steps.add(() -> begin(path.orElseThrow(() -> Fields.wrong("path or filename", "given"))));
            }
            disposition = "";
        }

        @Override
        public void onPartContent(Content.Chunk chunk) {
            byte[] bytes = BufferUtil.toArray(chunk.getByteBuffer().slice());
            steps.add(() -> {
                if (current.isPresent()) {
                    current.get().write(bytes, 0, bytes.length);
                }
            });
        }

        @Override
        public void onPartEnd() {
            steps.add(Uploads.this::finish);
        }

        @Override
        public void onFailure(Throwable failure) {
            steps.add(() -> {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The multipart body is malformed: " + failure.getMessage() + ".",
                        failure);
            });
        }

        void carryOut() throws IOException {
            for (var step : steps) {
                step.write();
            }
            steps.clear();
        }

        private static String unescaped(Matcher name) {
            return Objects.requireNonNullElse(name.group(1), name.group(2))
                    .replace("%22", "\"")
                    .replace("%0A", "\n")
                    .replace("%0D", "\r")
                    .replace("\\\\", "\\");
        }
    }
}
