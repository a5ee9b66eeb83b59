package dev.belljar.tool.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;

/** Names in the path of a URL, where a plus is a plus. */
public final class PercentCoding {
    private PercentCoding() {}

    /** Leaves only letters, digits and {@code . _ -} as they are. */
    public static String encode(String name) {
        return URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("*", "%2A");
    }

    /** Keeps the slashes. */
    public static String encodePath(String path) {
        return encode(path).replace("%2F", "/");
    }

    /** Refuses what the JDK's decoders would replace with U+FFFD, which would make two names one. */
    public static String decode(String encoded) {
        byte[] given = encoded.getBytes(UTF_8);
        var bytes = new ByteArrayOutputStream();
        try {
            for (int at = 0; at < given.length; at += given[at] == '%' ? 3 : 1) {
                bytes.write(
                        given[at] == '%' ? HexFormat.fromHexDigits(new String(given, at + 1, 2, UTF_8)) : given[at]);
            }
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(bytes.toByteArray()))
                    .toString();
        } catch (CharacterCodingException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    Arguments.quote(encoded) + " is not percent-encoded UTF-8. Write a percent sign as %25.",
                    e);
        }
    }
}
