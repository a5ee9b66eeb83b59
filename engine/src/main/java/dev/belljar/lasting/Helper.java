package dev.belljar.lasting;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.SandboxProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * A process of runtimes/belljar_lasting, and what it prints. It is believed in nothing: the code can replace it. Its
 * output ends only if it has succeeded, and otherwise a read throws. Closing it kills it.
 */
public final class Helper extends InputStream {
    private static final int MAX_ANSWER = 64 << 10;

    /** A helper has refused its request. */
    public static final class Refusal extends BelljarException {
        private static final long serialVersionUID = 1;

        private final String reason;

        Refusal(String reason, String message) {
            super(codeOf(reason), message);
            this.reason = reason;
        }

        /** One of those in replies.py, if the helper is honest. */
        public String reason() {
            return reason;
        }

        private static ErrorCode codeOf(String reason) {
            return switch (reason) {
                case "not_found" -> ErrorCode.NOT_FOUND;
                case "already_exists" -> ErrorCode.CONFLICT;
                case "permission_denied" -> ErrorCode.FORBIDDEN;
                case "no_space", "resource_exhausted" -> ErrorCode.TOO_LARGE;
                default -> ErrorCode.INVALID_ARGUMENT;
            };
        }
    }

    private final SandboxProcess process;
    private final Cancellation.Registration cancelling;
    private ByteBuffer chunk = ByteBuffer.allocate(0);
    private String lastWords = "";

    Helper(SandboxProcess process, Cancellation cancellation) {
        this.process = process;
        this.cancelling = cancellation.onCancel(() -> Thread.startVirtualThread(process::close));
    }

    static Command command(String name, Object request, Map<String, String> environment, String folder) {
        return new Command(List.of(name, new String(Json.bytes(request), UTF_8)), environment, null, folder, true);
    }

    /** Its next line, which says how things stand. */
    public JsonNode answer() throws IOException {
        byte[] line = line(MAX_ANSWER);
        if (!endsLine(line)) {
            throw new IOException("its helper gave no answer");
        }
        var answer = Json.MAPPER.readTree(line);
        if (answer.has("error")) {
            throw new Refusal(
                    answer.at("/error/code").asText(),
                    answer.at("/error/message").asText());
        }
        return answer;
    }

    /** Up to the end of a line, or about so many bytes of a longer one. Empty at the end. */
    public byte[] line(int most) throws IOException {
        var line = new ByteArrayOutputStream();
        while (line.size() < most && fill()) {
            int start = chunk.position();
            boolean ended = false;
            while (chunk.hasRemaining() && !ended) {
                ended = chunk.get() == '\n';
            }
            line.write(chunk.array(), start, chunk.position() - start);
            if (ended) {
                break;
            }
        }
        return line.toByteArray();
    }

    public static boolean endsLine(byte[] piece) {
        return piece.length > 0 && piece[piece.length - 1] == '\n';
    }

    /** For one whose answers another thread reads. */
    public void send(byte[] bytes) throws IOException {
        process.stdin().write(bytes);
    }

    /** If it has stopped reading, this throws its reason. */
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            process.stdin().write(bytes, offset, length);
        } catch (IOException e) {
            var _ = answer();
            throw e;
        }
    }

    /** Ends its input, and returns its answer to that. */
    public JsonNode finish() throws IOException {
        process.stdin().close();
        return answer();
    }

    @Override
    public int read() throws IOException {
        return fill() ? Byte.toUnsignedInt(chunk.get()) : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (length > 0 && !fill()) {
            return -1;
        }
        int count = Math.min(length, chunk.remaining());
        chunk.get(into, offset, count);
        return count;
    }

    @Override
    public void close() {
        cancelling.close();
        process.close();
    }

    private boolean fill() throws IOException {
        while (!chunk.hasRemaining()) {
            var exit = process.next((channel, bytes) -> {
                if (channel == OutputListener.Channel.STDOUT) {
                    chunk = ByteBuffer.wrap(bytes);
                } else {
                    lastWords = new String(bytes, 0, Math.min(bytes.length, 500), UTF_8).strip();
                }
            });
            if (exit.isPresent() && exit.get().code() != 0) {
                throw new IOException(
                        ("its helper ended with code " + exit.get().code() + ". " + lastWords).strip());
            } else if (exit.isPresent()) {
                return false;
            }
        }
        return true;
    }
}
