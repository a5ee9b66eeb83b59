package dev.belljar.embedded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.client.internal.Operation;
import dev.belljar.client.internal.Transport;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Utf8Chunks;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.tool.Toolset;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** The client's way to an engine in its own process. */
final class InProcess implements Transport {
    private final Belljar belljar;
    private final String account;
    private final Calls calls = new Calls();
    private boolean closed;

    private InProcess(Belljar belljar, String account) {
        this.belljar = belljar;
        this.account = account;
    }

    static InProcess start(Supplier<Settings> settings, String account) {
        SharedThreads.acquire();
        try {
            return new InProcess(SharedThreads.apart(() -> open(settings.get())), account);
        } catch (RuntimeException | Error e) {
            SharedThreads.release();
            throw e;
        }
    }

    private static Belljar open(Settings settings) {
        var log = LoggerFactory.getLogger(EmbeddedBelljar.class);
        var belljar = Belljar.open(settings, notice -> log.info("{}", notice));
        try {
            belljar.openStore();
            belljar.receipts().checkSuppliedKey();
            belljar.keepWarm();
            return belljar;
        } catch (RuntimeException e) {
            belljar.close();
            throw e;
        }
    }

    @Override
    public boolean isRemote() {
        return false;
    }

    @Override
    public JsonNode call(Context context, String tool, JsonNode arguments, Output output) {
        return calls.make(context.cancelled(), (cancellation, callers) -> {
            var stdout = new Relay(new Utf8Chunks(), output.stdout(), callers);
            var stderr = new Relay(new Utf8Chunks(), output.stderr(), callers);
            var call = new ToolCall(
                    caller(context),
                    (channel, bytes) -> (channel == Channel.STDOUT ? stdout : stderr).pass(bytes),
                    cancellation);
            var tools = belljar.tools();
            var result = context.key()
                    .map(key -> tools.callOnce(tool, arguments, call, key, cancellation)
                            .reply())
                    .orElseGet(() -> tools.call(tool, arguments, call).toJson());
            stdout.finish(result.path("stdout_truncated").asBoolean());
            stderr.finish(result.path("stderr_truncated").asBoolean());
            return result;
        });
    }

    @Override
    public JsonNode present(Context context, String tool, JsonNode arguments) {
        return calls.make(context.cancelled(), (cancellation, _) -> {
            var shown = Toolset.of(belljar.tools(), List.of(Toolset.ALL))
                    .call(tool, arguments, new ToolCall(caller(context), OutputListener.NONE, cancellation));
            var result = Json.object();
            var content = result.putArray("content");
            content.addObject().put("type", "text").put("text", shown.text());
            for (var item : shown.items()) {
                if (item instanceof Presentation.Image(var mimeType, var base64)) {
                    content.addObject()
                            .put("type", "image")
                            .put("mimeType", mimeType)
                            .put("data", base64);
                }
            }
            return result.<JsonNode>set("structuredContent", shown.fields());
        });
    }

    @Override
    public JsonNode perform(Context context, Operation operation, String name) {
        return calls.make(
                context.cancelled(),
                (_, _) -> Json.MAPPER.<JsonNode>valueToTree(
                        new Operations(belljar, caller(context)).perform(operation, name)));
    }

    @Override
    public JsonNode upload(Context context, String project, String path, Upload upload) {
        return calls.make(
                context.cancelled(),
                (cancellation, _) -> WrittenReply.of(open(context, project)
                                .write(ProjectPath.parse(path), new Cancellable(upload.content(), cancellation)))
                        .toJson());
    }

    @Override
    public Content download(Context context, String project, String path, OptionalInt version) {
        return calls.make(context.cancelled(), (cancellation, _) -> {
            if (version.orElse(1) < 1) {
                throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "Versions count from 1.");
            }
            var open = open(context, project)
                    .open(ProjectPath.parse(path), version.stream().boxed().findAny());
            var _ = cancellation.onCancel(() -> {
                try {
                    open.close();
                } catch (IOException e) {
                    // It was only read.
                }
            });
            var file = open.file();
            return new Content(
                    Channels.newInputStream(open.content()),
                    file.version(),
                    file.size(),
                    Optional.ofNullable(file.sha256()));
        });
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            calls.close();
            var _ = SharedThreads.apart(() -> {
                belljar.close();
                return belljar;
            });
        } finally {
            SharedThreads.release();
        }
    }

    private Caller caller(Context context) {
        return new Caller(account, context.user());
    }

    private Project open(Context context, String project) {
        belljar.admission().count(caller(context));
        return belljar.projects().open(caller(context), project);
    }

    /** Passes one stream of a run's output to the caller's thread, in whole characters. */
    private record Relay(Utf8Chunks text, Consumer<String> listener, Executor callers) {
        void pass(byte[] bytes) {
            tell(text.decode(bytes));
        }

        /** A character that the output limit cut is dropped, as it is in the result. */
        void finish(boolean truncated) {
            tell(truncated ? "" : text.finish());
        }

        private void tell(String piece) {
            if (!piece.isEmpty()) {
                callers.execute(() -> listener.accept(piece));
            }
        }
    }

    private static final class Cancellable extends FilterInputStream {
        private final Cancellation cancellation;

        Cancellable(InputStream in, Cancellation cancellation) {
            super(in);
            this.cancellation = cancellation;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = in.read(into, offset, length);
            if (cancellation.isCancelled()) {
                throw new IOException("The upload was cancelled.");
            }
            return count;
        }
    }
}
