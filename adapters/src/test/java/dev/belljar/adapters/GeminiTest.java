package dev.belljar.adapters;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.api.gax.httpjson.HttpJsonTransportChannel;
import com.google.api.gax.httpjson.ManagedHttpJsonChannel;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.cloud.vertexai.VertexAI;
import com.google.cloud.vertexai.api.GenerationConfig;
import com.google.cloud.vertexai.api.PredictionServiceClient;
import com.google.cloud.vertexai.api.PredictionServiceSettings;
import com.google.cloud.vertexai.generativeai.GenerativeModel;
import com.google.genai.Client;
import com.google.genai.types.HttpOptions;
import dev.belljar.adapters.GeminiStandIn.Call;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.ToolInfo;
import dev.belljar.langchain4j.BelljarToolProvider;
import dev.belljar.springai.BelljarToolCallbackProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.googleai.GoogleAiGeminiChatModel;
import dev.langchain4j.model.vertexai.gemini.VertexAiGeminiChatModel;
import dev.langchain4j.service.AiServices;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.google.genai.GoogleGenAiChatModel;
import org.springframework.ai.google.genai.GoogleGenAiChatOptions;

/** The frameworks' own Gemini modules. Each is given its address and a made-up credential, so it looks for neither. */
@ExtendWith(RealServer.Shared.class)
class GeminiTest {
    interface Assistant {
        String chat(String message);
    }

    private static final String MODEL = "gemini-2.5-flash";
    private static final String AWKWARD = "{\"a\": \"é\\\\\"}\n\t'b'";

    private final BelljarClient belljar;

    @AutoClose
    private final GeminiStandIn gemini = new GeminiStandIn(List.of(
            new Call("file_write", Map.of("path", "a", "content", AWKWARD)),
            new Call("code_execute", Map.of("language", "bash", "code", "cat a", "input_files", List.of("a"))),
            // Gemini has no whole numbers.
            new Call("file_read", Map.of("path", "a", "version", 1.0)),
            new Call("file_read", Map.of("path", "absent"))));

    GeminiTest(RealServer server) throws IOException {
        belljar = server.client;
    }

    @Test
    void langChain4jsVertexModule() throws IOException {
        // The settings' own endpoint cannot be plain HTTP.
        var channel = HttpJsonTransportChannel.create(
                ManagedHttpJsonChannel.newBuilder().setEndpoint(gemini.url()).build());
        String address = URI.create(gemini.url()).getAuthority();
        var settings = PredictionServiceSettings.newHttpJsonBuilder()
                .setEndpoint(address)
                .setTransportChannelProvider(FixedTransportChannelProvider.create(channel))
                .setCredentialsProvider(NoCredentialsProvider.create())
                .build();
        try (channel;
                var predictions = PredictionServiceClient.create(settings)) {
            // Not closed: that would first make a second client, for port 443.
            var vertex = new VertexAI.Builder()
                    .setProjectId("test")
                    .setLocation("test")
                    .setApiEndpoint(address)
                    .setCredentials(GoogleCredentials.create(new AccessToken("made-up", null)))
                    .setPredictionClientSupplier(() -> predictions)
                    .build();
            var model = new GenerativeModel(MODEL, vertex);
            converse(new VertexAiGeminiChatModel(model, GenerationConfig.getDefaultInstance(), 0), "vertex");
        }
    }

    @Test
    void langChain4jsGoogleAiModule() {
        converse(
                GoogleAiGeminiChatModel.builder()
                        .baseUrl(gemini.url())
                        .apiKey("made-up")
                        .modelName(MODEL)
                        .maxRetries(0)
                        .build(),
                "google-ai");
    }

    @Test
    void springAisGenAiModule() {
        try (var client = Client.builder()
                .vertexAI(false)
                .apiKey("made-up")
                .httpOptions(HttpOptions.builder().baseUrl(gemini.url()).build())
                .build()) {
            var model = GoogleGenAiChatModel.builder()
                    .genAiClient(client)
                    .options(GoogleGenAiChatOptions.builder().model(MODEL).build())
                    .build();
            assertThat(ChatClient.create(model)
                            .prompt("Go.")
                            .tools(BelljarToolCallbackProvider.of(belljar.forUser("spring-genai")))
                            .call()
                            .content())
                    .isEqualTo("Done.");
        }
        assertTheModelGotEverything();
    }

    private void converse(ChatModel model, String user) {
        var assistant = AiServices.builder(Assistant.class)
                .chatModel(model)
                .toolProvider(BelljarToolProvider.of(belljar.forUser(user)))
                .build();
        assertThat(assistant.chat("Go.")).isEqualTo("Done.");
        assertTheModelGotEverything();
        assertThat(gemini.declarations().toString()).contains("Minimum: 1. Maximum: 600. Default: 30.");
    }

    private void assertTheModelGotEverything() {
        assertThat(gemini.declarations())
                .allSatisfy(
                        function -> assertThat(function.findValues("maxItems")).isEmpty())
                .extracting(function -> function.path("name").asText())
                .containsExactlyInAnyOrderElementsOf(
                        belljar.tools().stream().map(ToolInfo::name).toList());
        var responses = gemini.responses();
        assertThat(responses).hasSize(4).allMatch(JsonNode::isObject);
        assertThat(responses.subList(1, 3))
                .allSatisfy(response ->
                        assertThat(response.elements().next().asText()).contains(AWKWARD));
        assertThat(responses.get(3).toString()).contains("not_found");
    }
}
