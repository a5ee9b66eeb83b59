package dev.belljar.testgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Asks a model for calls worth trying. It is never asked what they return: the sandbox finds that out. */
final class Model {
    static final ByteSize MAX_SOURCE = ByteSize.kibibytes(128);
    static final int MAX_PROPOSALS = 200;
    static final int MAX_CALL = 2000;
    private static final int MAX_NAME = 200;

    /** Local servers take any key, and one such as "x" is in most calls. */
    private static final int SHORTEST_SECRET = 8;

    /** Room for a proposal however it is escaped. It bounds the work on a reply that is nothing but beginnings. */
    private static final int MAX_OBJECT = 8 * (MAX_CALL + MAX_NAME);

    private static final int MAX_TRIED = 5 * MAX_PROPOSALS;
    private static final Pattern OBJECT_START = Pattern.compile("\\{\\s*+[\"'](?:function|call)[\"']");
    private static final String THOUGHTS_END = "</think>";

    /** One message and no sampling options, since some models refuse a system message or a temperature. */
    private static final String PROMPT = """
        Propose inputs for unit tests of %s in the Python file %s below. Give up to %d calls for each function or \
        method. Aim at branches that random inputs would miss, at boundaries, and at errors.
        Answer with a JSON array and nothing else, in this form:
        [{"function": "shipping", "call": "shipping(2.5, 'NZ')"}, {"function": "Cart.total", "call": "Cart([1]).total()"}]
        Each call is one Python expression, made of literals and the names that the file defines. Give no results.

        %s""";

    private final ChatEndpoint endpoint;

    Model(ChatEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    String host() {
        return endpoint.host();
    }

    List<SuggestedCase> propose(Assignment assignment, Cancellation cancellation) throws IOException, ModelFailure {
        String prompt = PROMPT.formatted(
                assignment.function().orElse("the public functions"),
                assignment.source(),
                assignment.testsEach() + 2,
                source(assignment));
        var key = endpoint.key();
        // An endpoint that echoes its request must not carry the key into a sandbox.
        var secret = key.filter(text -> text.length() >= SHORTEST_SECRET);
        var proposals = proposalsIn(endpoint.complete(prompt, key, cancellation))
                .filter(each -> secret.filter(each::mentions).isEmpty())
                .toList();
        if (proposals.isEmpty()) {
            throw new ModelFailure("proposed no usable call");
        }
        return proposals;
    }

    /** Each object is read by itself, so fences, chatter, a wrapper and a cut-off end do no harm. */
    static Stream<SuggestedCase> proposalsIn(String reply) {
        String answer = reply.substring(Math.max(0, reply.lastIndexOf(THOUGHTS_END)));
        return OBJECT_START
                .matcher(answer)
                .results()
                .limit(MAX_TRIED)
                .map(found -> answer.substring(found.start(), Math.min(answer.length(), found.start() + MAX_OBJECT)))
                .flatMap(text -> firstObject(text).stream())
                .filter(each -> isText(each.path("function"), MAX_NAME) && isText(each.path("call"), MAX_CALL))
                .map(each -> new SuggestedCase(
                        each.path("function").asText().strip(),
                        each.path("call").asText().strip()))
                .distinct()
                .limit(MAX_PROPOSALS);
    }

    private static Optional<JsonNode> firstObject(String text) {
        try {
            return Optional.of(Json.MAPPER
                    .reader()
                    .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .withFeatures(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_TRAILING_COMMA)
                    .readTree(text));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static boolean isText(JsonNode value, int longest) {
        return value.isTextual() && !value.asText().isBlank() && value.asText().length() <= longest;
    }

    private static String source(Assignment assignment) throws IOException, ModelFailure {
        try (var open = assignment.project().open(assignment.source(), Optional.empty())) {
            byte[] bytes = Channels.newInputStream(open.content()).readNBytes((int) MAX_SOURCE.bytes() + 1);
            if (bytes.length > MAX_SOURCE.bytes()) {
                throw new ModelFailure("was not asked, as the file is over " + MAX_SOURCE);
            }
            return new String(bytes, UTF_8);
        }
    }
}
