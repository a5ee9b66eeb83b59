package dev.belljar.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredJsonTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 10_000, 11_000, 1 << 20})
    void outputComesBackWholeAndItsEscapesTakeNoRoom(int length) {
        var reply = Json.object().put("stdout", "\u20ac\ud83d\ude00" + "\1".repeat(length));
        byte[] text = StoredJson.write(reply);
        assertThat(text.length).isLessThanOrEqualTo(64 << 10);
        assertThat(StoredJson.read(new String(text, UTF_8), JsonNode.class)).isEqualTo(reply);
    }
}
