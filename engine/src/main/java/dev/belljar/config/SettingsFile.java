package dev.belljar.config;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;

/** Reads the TOML settings file: flat keys, named as the flags are, with "-" or "_" between words. */
final class SettingsFile {
    private static final ByteSize MAX_SIZE = ByteSize.mebibytes(1);

    private SettingsFile() {}

    static Settings apply(Path file, Settings base) {
        var settings = base.with(Options.CONFIG, file.toString());
        var seen = new HashSet<String>();
        for (var entry : read(file).properties()) {
            String key = entry.getKey();
            var setting = Options.all().stream()
                    .filter(each -> each.name().equals(key.replace('_', '-')) && !each.equals(Options.CONFIG))
                    .findFirst()
                    .orElseThrow(() ->
                            refusal(file, "has the unknown key \"" + key + "\". Keys are named as the flags are"));
            if (!seen.add(setting.name())) {
                throw refusal(file, "sets \"" + setting.name() + "\" twice");
            }
            String value = text(file, key, entry.getValue());
            // Not relative to wherever Belljar happens to be started.
            if (setting.isPath() && !value.isBlank() && !value.startsWith("~")) {
                value = file.resolveSibling(value).toString();
            }
            settings = settings.with(setting, value, "\"" + key + "\" in " + file);
        }
        return settings;
    }

    /** A list is written as on the command line: with commas between its items. */
    private static String text(Path file, String key, JsonNode value) {
        if (value.isObject()) {
            throw refusal(file, "has a table under \"" + key + "\", where a single value belongs");
        }
        if (!value.isArray()) {
            return value.asText();
        }
        var items = new ArrayList<String>();
        value.forEach(item -> items.add(text(file, key, item)));
        return String.join(",", items);
    }

    private static JsonNode read(Path file) {
        try (var in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes((int) MAX_SIZE.bytes() + 1);
            if (bytes.length > MAX_SIZE.bytes()) {
                throw refusal(file, "is larger than " + MAX_SIZE);
            }
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
            return new TomlMapper().readTree(text.replaceFirst("^\uFEFF", ""));
        } catch (NoSuchFileException e) {
            throw refusal(file, "does not exist");
        } catch (CharacterCodingException e) {
            throw refusal(file, "is not UTF-8 text. Save it as UTF-8");
        } catch (JsonProcessingException e) {
            String line =
                    e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
            throw refusal(file, "is not valid TOML" + line + ": " + e.getOriginalMessage());
        } catch (IOException e) {
            throw refusal(file, "cannot be read: " + e);
        }
    }

    private static BelljarException refusal(Path file, String problem) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, "The settings file " + file + " " + problem + ".");
    }
}
