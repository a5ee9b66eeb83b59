package dev.belljar.tool.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.belljar.tool.api.Parameter;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Pattern;

/** How a file's bytes travel in a JSON string. */
public enum Encoding {
    UTF_8("utf-8"),
    BASE64("base64");

    private static final Pattern DATA_URL_HEAD = Pattern.compile("\\Adata:[^,]{0,200};base64,");
    private static final Pattern WHITE_SPACE = Pattern.compile("\\s");

    private final String wireName;

    Encoding(String wireName) {
        this.wireName = wireName;
    }

    @JsonValue
    public String wireName() {
        return wireName;
    }

    static Optional<Encoding> named(String name) {
        return switch (name.replaceAll("[-_ ]", "")) {
            case "utf8", "text" -> Optional.of(UTF_8);
            case "base64", "b64" -> Optional.of(BASE64);
            default -> Optional.empty();
        };
    }

    /**
     * Base64 may have line breaks, no padding, the URL alphabet or the head of a data URL. Any other sign is refused:
     * the JDK's MIME decoder would skip it, and store something else than was meant.
     */
    public byte[] decode(String content) {
        if (this == UTF_8) {
            return content.getBytes(StandardCharsets.UTF_8);
        }
        String bare = WHITE_SPACE
                .matcher(DATA_URL_HEAD.matcher(content).replaceFirst(""))
                .replaceAll("");
        try {
            return Base64.getDecoder().decode(bare.replace('-', '+').replace('_', '/'));
        } catch (IllegalArgumentException e) {
            throw Parameter.invalid("content", "is not base64 (" + e.getMessage() + "). For text, leave out encoding");
        }
    }
}
