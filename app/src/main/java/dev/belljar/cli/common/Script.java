package dev.belljar.cli.common;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A program as the command line names it. */
public record Script(String language, String code) {
    private static final Map<String, String> BY_EXTENSION =
            Map.of("py", "python", "js", "node", "mjs", "node", "cjs", "node", "sh", "bash", "bash", "bash");
    private static final Pattern SHEBANG = Pattern.compile("\\A\uFEFF?#!.*?\\b(python|node|bash|sh)(?:js|[\\d.]*)\\b");

    public static Script read(Path file, Optional<String> language, ByteSize limit) {
        String code = decode(file, bytes(file, limit));
        return new Script(
                language.or(() -> guessLanguage(file, code))
                        .orElseThrow(() -> refusal(
                                file, "has no name or #! line that gives its language. Add -l python, node or bash")),
                // The sandbox goes by a program's syntax, not by its name.
                file.toString().endsWith(".mjs") ? code + "\nexport {};" : code);
    }

    private static Optional<String> guessLanguage(Path file, String code) {
        String name = file.toString().toLowerCase(Locale.ROOT);
        return Optional.ofNullable(BY_EXTENSION.get(name.substring(name.lastIndexOf('.') + 1)))
                .or(() -> SHEBANG.matcher(code).results().findFirst().map(line -> line.group(1)));
    }

    /** Opens a file that the user named, or says why it cannot. */
    public static InputStream open(Path file) throws IOException {
        try {
            return Files.newInputStream(file);
        } catch (NoSuchFileException e) {
            throw refusal(file, "does not exist");
        } catch (AccessDeniedException e) {
            throw refusal(file, "cannot be read: permission denied");
        }
    }

    private static byte[] bytes(Path file, ByteSize limit) {
        try (var in = open(file)) {
            byte[] bytes = in.readNBytes((int) limit.bytes() + 1);
            if (bytes.length > limit.bytes()) {
                throw new BelljarException(
                        ErrorCode.TOO_LARGE, file + " is over " + limit + ". --max-code sets the limit.");
            }
            return bytes;
        } catch (IOException e) {
            throw refusal(file, "cannot be read: " + e.getMessage());
        }
    }

    private static String decode(Path file, byte[] bytes) {
        // Windows PowerShell writes UTF-16 with a byte-order mark.
        int mark = bytes.length < 2 ? 0 : ByteBuffer.wrap(bytes).getChar();
        var charset = mark == 0xFEFF || mark == 0xFFFE ? UTF_16 : UTF_8;
        try {
            return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw refusal(file, "is not UTF-8 text. Save it as UTF-8");
        }
    }

    private static BelljarException refusal(Path file, String problem) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, file + " " + problem + ".");
    }
}
