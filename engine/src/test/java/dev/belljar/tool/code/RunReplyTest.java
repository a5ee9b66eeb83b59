package dev.belljar.tool.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Schemas;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunReplyTest {
    @Test
    void theModelReadsTheHeadAndTailOfBothStreamsAndEveryWarning() {
        String text = reply("first" + "😀".repeat(100_000) + "last", "Traceback" + "x".repeat(100_000) + "KeyError")
                .modelText();
        assertThat(text)
                .hasSizeBetween(29_000, ModelText.MAX_LENGTH)
                .startsWith("Exit code: 137 (timed out")
                .containsSubsequence(
                        "first",
                        "characters cut",
                        "last",
                        "Traceback",
                        "characters cut",
                        "KeyError",
                        "To see the rest",
                        "Warning: Mind.");
        assertThat(new String(text.getBytes(UTF_8), UTF_8)).isEqualTo(text);
    }

    @Test
    void outputThatFitsIsWhole() {
        assertThat(reply("x".repeat(29_000), "e").modelText())
                .contains("x".repeat(29_000))
                .doesNotContain("cut");
    }

    @Test
    void theSchemaDescribesExactlyTheFieldsThatAreSent() {
        var sent = reply("", "").toJson();
        var whole = Schemas.output(RunReply.class);
        var schema = whole.path("properties");
        assertThat(whole.path("required").valueStream().map(JsonNode::asText))
                .containsExactlyElementsOf(sent::fieldNames);
        assertThat(schema).hasSize(sent.size() + 1);
        assertThat(schema.at("/attestation/required")).hasToString("[\"payloadType\",\"payload\",\"signatures\"]");
        assertThat(Schemas.output(PythonReply.class).at("/properties/attestation"))
                .isEmpty();
        assertThat(sent.get("cpu_ms").isNull()).isTrue();
        assertThat(schema.at("/cpu_ms/type")).hasToString("[\"integer\",\"null\"]");
        assertThat(schema.at("/ended_by/enum")).contains(sent.get("ended_by"));
    }

    private static RunReply reply(String stdout, String stderr) {
        return new RunReply(new RunResult(
                stdout,
                stderr,
                false,
                false,
                137,
                true,
                EndedBy.TIMEOUT,
                1000,
                null,
                null,
                "host",
                "native",
                "run_1",
                List.of("Mind.")));
    }
}
