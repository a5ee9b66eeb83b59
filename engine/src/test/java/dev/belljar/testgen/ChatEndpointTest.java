package dev.belljar.testgen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.belljar.config.Settings;
import dev.belljar.config.TestgenOptions;
import dev.belljar.core.Cancellation;
import dev.belljar.testing.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChatEndpointTest {
    private static final String KEY = "made-up-key-4711";

    private ModelServer server;
    private Settings settings;

    @BeforeEach
    void open() throws IOException {
        server = new ModelServer();
        server.answer = ModelServer.saying("hello");
        settings = server.in(Settings.defaults());
    }

    @AfterEach
    void close() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({"'', ''", "/, ''", "/chat/completions, ''", "/?api-version=1, ?api-version=1"})
    void theBaseAddressOrTheWholeOneWillDo(String suffix, String query) throws ModelFailure {
        assertThat(ask(settings.with(TestgenOptions.MODEL_URL, server.url() + suffix)))
                .isEqualTo("hello");

        assertThat(server.requests)
                .containsExactly(new ModelServer.Request(
                        "/v1/chat/completions" + query,
                        List.of(),
                        "{\"model\":\"small\",\"messages\":[{\"role\":\"user\",\"content\":\"hi\"}]}"));
    }

    @Test
    void theKeyFileIsReadAtEachCall(@TempDir Path folder) throws Exception {
        var file = folder.resolve("key");
        var endpoint = endpoint(settings.with(TestgenOptions.MODEL_KEY_FILE, file.toString()));
        assertThatThrownBy(endpoint::key).hasMessageContaining("cannot be read");

        Files.writeString(file, "\uFEFF" + KEY + "\r\n");

        assertThat(endpoint.key()).contains(KEY);
    }

    @Test
    void aRedirectIsNotFollowed() throws IOException {
        try (var other = new ModelServer()) {
            other.answer = ModelServer.saying("hello");
            server.answer = exchange -> {
                exchange.getResponseHeaders().add("Location", other.url());
                exchange.sendResponseHeaders(307, -1);
            };

            assertThatThrownBy(() -> ask(settings.with(TestgenOptions.MODEL_KEY, KEY)))
                    .hasMessageContaining("redirect");

            assertThat(server.requests.getFirst().authorization()).containsExactly("Bearer " + KEY);
            assertThat(other.requests).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        401 | {"error": {"message": "Wrong key KEY"}} | status 401
        200 | KEY                                     | not JSON
        200 | {"error": "KEY"}                        | without a message
        """)
    void aFailureQuotesNothingThatTheEndpointSent(int status, String body, String cause) {
        server.answer = ModelServer.raw(status, body.replace("KEY", KEY));

        assertThatThrownBy(() -> ask(settings.with(TestgenOptions.MODEL_KEY, KEY)))
                .hasMessageContaining(cause)
                .hasMessageNotContaining(KEY)
                .hasNoCause();
    }

    @Test
    void aKeyThatCannotBeAHeaderIsNotQuoted() {
        assertThatThrownBy(() -> ask(settings.with(TestgenOptions.MODEL_KEY, KEY + "\nmore")))
                .isInstanceOf(ModelFailure.class)
                .hasMessageNotContaining(KEY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"https://me:KEY@models.invalid/v1", "KEY", "ftp://models.invalid/KEY", "http://a b/KEY"})
    void anUnfitAddressIsRefusedAtTheStartAndNotQuoted(String url) {
        assertThatThrownBy(() -> endpoint(settings.with(TestgenOptions.MODEL_URL, url.replace("KEY", KEY))))
                .hasMessageContaining("testgen-model-url")
                .hasMessageNotContaining(KEY);
    }

    @Test
    void aHugeReplyIsNotRead() {
        server.answer = ModelServer.saying("a".repeat(2 << 20));

        assertThatThrownBy(() -> ask(settings)).hasMessageContaining("over 1 MiB");
    }

    @Test
    void aReplyThatDripsIsGivenUp() {
        server.answer = exchange -> {
            exchange.sendResponseHeaders(200, 0);
            for (int count = 0; count < 600; count++) {
                exchange.getResponseBody().write(' ');
                exchange.getResponseBody().flush();
                Thread.sleep(100);
            }
        };

        assertThatThrownBy(() -> ask(settings.with(TestgenOptions.MODEL_TIMEOUT, "1s")))
                .hasMessageContaining("within 1 second");
    }

    @Test
    void onlySoManyCallsWaitAndCancellingFreesThem() throws Exception {
        server.answer = ModelServer.SILENCE;
        var endpoint = endpoint(settings.with(TestgenOptions.MODEL_TIMEOUT, "10m"));
        var cancellation = new Cancellation();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var waiting = Stream.generate(() -> threads.submit(
                            () -> catchThrowable(() -> endpoint.complete("hi", endpoint.key(), cancellation))))
                    .limit(ChatEndpoint.MAX_AT_ONCE)
                    .toList();
            try {
                Await.until("all wait", () -> server.requests.size() == waiting.size());
                assertThatThrownBy(() -> endpoint.complete("hi", endpoint.key(), cancellation))
                        .hasMessageContaining("16 other calls");
            } finally {
                cancellation.cancel();
            }
            for (var call : waiting) {
                assertThat(call.get()).hasMessageContaining("cancelled");
            }
        }
        server.answer = ModelServer.saying("hello");
        assertThat(endpoint.complete("hi", endpoint.key(), new Cancellation())).isEqualTo("hello");
    }

    private static ChatEndpoint endpoint(Settings settings) {
        return new ChatEndpoint(settings.get(TestgenOptions.MODEL_URL), settings);
    }

    private static String ask(Settings settings) throws ModelFailure {
        var endpoint = endpoint(settings);
        return endpoint.complete("hi", endpoint.key(), new Cancellation());
    }
}
