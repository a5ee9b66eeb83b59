package dev.belljar.testgen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Settings;
import dev.belljar.config.TestgenOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;

/** The operator's OpenAI-compatible chat endpoint. Its key goes to that address, and nowhere else. */
final class ChatEndpoint {
    static final ByteSize MAX_REPLY = ByteSize.mebibytes(1);

    /** These calls come before the queue of runs, so they need a bound of their own. */
    static final int MAX_AT_ONCE = 16;

    private static final int MAX_KEY = 8192;
    private static final String COMPLETIONS = "/chat/completions";

    private final URI address;
    private final String model;
    private final Optional<String> key;
    private final Optional<Path> keyFile;
    private final Duration timeout;
    private final Semaphore turns = new Semaphore(MAX_AT_ONCE);

    ChatEndpoint(String url, Settings settings) {
        this.address = address(url);
        this.model = settings.find(TestgenOptions.MODEL)
                .orElseThrow(() -> invalid("testgen-model-url needs testgen-model, the name of the model to ask for."));
        this.key = settings.find(TestgenOptions.MODEL_KEY);
        this.keyFile = settings.find(TestgenOptions.MODEL_KEY_FILE);
        this.timeout = settings.get(TestgenOptions.MODEL_TIMEOUT);
        if (key.isPresent() && keyFile.isPresent()) {
            throw invalid("Set either testgen-model-key or testgen-model-key-file.");
        }
    }

    String host() {
        return address.getHost();
    }

    /** The key as it is now. Its form is checked here, because the HTTP client's own refusal would quote it. */
    Optional<String> key() throws ModelFailure {
        var found = (keyFile.isPresent() ? Optional.of(read(keyFile.get())) : key).map(String::strip);
        if (found.isPresent() && !found.get().matches("[!-~]{1," + MAX_KEY + "}")) {
            throw new ModelFailure("was not asked, as its key is not one word of ASCII");
        }
        return found;
    }

    /** What the model answers to one message. */
    String complete(String prompt, Optional<String> bearer, Cancellation cancellation) throws ModelFailure {
        var body = Json.object().put("model", model);
        body.putArray("messages").addObject().put("role", "user").put("content", prompt);
        var request = HttpRequest.newBuilder(address)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)));
        bearer.ifPresent(secret -> request.header("Authorization", "Bearer " + secret));
        if (!turns.tryAcquire()) {
            throw new ModelFailure("was not asked, as " + MAX_AT_ONCE + " other calls are waiting for it");
        }
        try {
            return content(send(request.build(), cancellation));
        } finally {
            turns.release();
        }
    }

    private HttpResponse<byte[]> send(HttpRequest request, Cancellation cancellation) throws ModelFailure {
        var client = HttpClient.newBuilder()
                .followRedirects(HttpClient.Redirect.NEVER)
                // Several local model servers lose the body of a request that offers to upgrade to HTTP/2.
                .version(HttpClient.Version.HTTP_1_1)
                .build();
        var reply = client.sendAsync(request, BodyHandlers.limiting(BodyHandlers.ofByteArray(), MAX_REPLY.bytes()));
        try (var _ = cancellation.onCancel(() -> reply.cancel(true))) {
            // The request's own timeout would end with the headers, and let a body drip for ever.
            return reply.get(timeout.toMillis(), MILLISECONDS);
        } catch (TimeoutException e) {
            throw new ModelFailure("did not answer within " + Text.of(timeout));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw SearchReply.cancelled();
        } catch (CancellationException | ExecutionException e) {
            if (cancellation.isCancelled()) {
                throw SearchReply.cancelled();
            }
            throw new ModelFailure(
                    switch (e.getCause()) {
                        case ConnectException _ -> "could not be reached";
                        case SSLException _ -> "could not be reached over TLS";
                        case null, default -> "sent a reply that was broken off, or over " + MAX_REPLY;
                    });
        } finally {
            client.shutdownNow();
        }
    }

    private static String content(HttpResponse<byte[]> response) throws ModelFailure {
        int status = response.statusCode();
        if (status != 200) {
            throw new ModelFailure("answered with HTTP status " + status
                    + (status / 100 == 3 ? ", a redirect, which is never followed" : ""));
        }
        JsonNode content;
        try {
            content = Json.MAPPER.readTree(response.body()).at("/choices/0/message/content");
        } catch (IOException e) {
            throw new ModelFailure("sent a reply that is not JSON");
        }
        if (content.isArray()) {
            return content.valueStream().map(part -> part.path("text").asText()).collect(Collectors.joining());
        }
        if (!content.isTextual()) {
            throw new ModelFailure("sent a reply without a message");
        }
        return content.asText();
    }

    private static String read(Path file) throws ModelFailure {
        try (var in = Files.newInputStream(file)) {
            return new String(in.readNBytes(2 * MAX_KEY), UTF_8).replace("\uFEFF", "");
        } catch (IOException e) {
            throw new ModelFailure("was not asked, as testgen-model-key-file cannot be read (" + Text.reason(e) + ")");
        }
    }

    /** Takes the base address, as OpenAI's clients do, or the whole one. A refusal does not quote what may be secret. */
    private static URI address(String url) {
        try {
            var given = new URI(url.strip());
            if (String.valueOf(given.getScheme()).matches("(?i)https?")
                    && given.getHost() != null
                    && given.getPort() <= 0xFFFF
                    && given.getRawUserInfo() == null) {
                String path = given.getRawPath().replaceFirst("/+$", "");
                return new URI(given.getScheme() + "://" + given.getRawAuthority() + path
                        + (path.endsWith(COMPLETIONS) ? "" : COMPLETIONS)
                        + (given.getRawQuery() == null ? "" : "?" + given.getRawQuery()));
            }
        } catch (URISyntaxException e) {
            // Refused below.
        }
        throw invalid("testgen-model-url must be an http or https address without a user or password,"
                + " such as https://models.example.com/v1.");
    }

    private static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message);
    }
}
