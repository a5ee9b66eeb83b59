package dev.belljar.attest;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.belljar.attest.verify.Format;
import dev.belljar.attest.verify.Link;
import dev.belljar.core.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;

/**
 * The in-toto Statement of one run. It is written straight to bytes, since a tree of 100,000 inputs would take several
 * times the room.
 */
record Payload(Evidence evidence, Link link, String belljarVersion) {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

    private interface Part {
        void write(JsonGenerator json) throws IOException;
    }

    private static final class Counter extends OutputStream {
        long count;

        @Override
        public void write(int one) {
            count++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            count += length;
        }
    }

    /** What these alone would add to a payload. */
    static long sizeOf(List<Evidence.Input> inputs) {
        return measure(json -> inputs(json, inputs));
    }

    long size() {
        return measure(this::statement);
    }

    /** Writes it into an array of just the {@link #size} that was measured. */
    byte[] bytes(long size) {
        var buffer = ByteBuffer.allocate(Math.toIntExact(size));
        write(this::statement, new OutputStream() {
            @Override
            public void write(int one) {
                buffer.put((byte) one);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                buffer.put(bytes, offset, length);
            }
        });
        return buffer.array();
    }

    private static long measure(Part part) {
        var counter = new Counter();
        write(part, counter);
        return counter.count;
    }

    private static void write(Part part, OutputStream out) {
        try (var json = Json.MAPPER.createGenerator(out)) {
            part.write(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void statement(JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeStringField("_type", Format.STATEMENT_TYPE);
        json.writeArrayFieldStart("subject");
        subject(json, "stdout", evidence.ending().stdoutSha256());
        subject(json, "stderr", evidence.ending().stderrSha256());
        for (var file : evidence.files()) {
            if (file.sha256().isPresent()) {
                subject(json, Format.FILE_SUBJECT + file.path(), file.sha256().get());
            }
        }
        json.writeEndArray();
        json.writeStringField("predicateType", Format.PREDICATE_TYPE);
        json.writeObjectFieldStart("predicate");
        json.writeStringField("run_id", evidence.runId());
        request(json);
        setting(json);
        if (evidence.network().isPresent()) {
            json.writePOJOField("network", evidence.network().get());
        }
        ending(json);
        files(json);
        json.writeObjectFieldStart("chain");
        json.writeStringField("account", link.account());
        json.writeNumberField("index", link.index());
        json.writeStringField("previous", link.previous().orElse(null));
        json.writeEndObject();
        json.writeEndObject();
        json.writeEndObject();
    }

    private static void subject(JsonGenerator json, String name, String sha256) throws IOException {
        json.writeStartObject();
        json.writeStringField("name", name);
        json.writeObjectFieldStart("digest");
        json.writeStringField("sha256", sha256);
        json.writeEndObject();
        json.writeEndObject();
    }

    private void request(JsonGenerator json) throws IOException {
        var request = evidence.request();
        json.writeStringField("tool", request.tool());
        json.writeStringField("language", request.language());
        json.writeStringField("code_sha256", request.codeSha256());
        json.writeStringField("stdin_sha256", request.stdinSha256());
        json.writeStringField("working_directory", request.workingDirectory());
        json.writeFieldName("inputs");
        inputs(json, request.inputs());
        json.writeStringField("nonce", request.nonce().orElse(null));
    }

    private static void inputs(JsonGenerator json, List<Evidence.Input> inputs) throws IOException {
        json.writeStartArray();
        for (var input : inputs) {
            json.writeStartObject();
            json.writeStringField("path", input.path());
            json.writeStringField("sha256", input.sha256());
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private void setting(JsonGenerator json) throws IOException {
        var setting = evidence.setting();
        json.writeStringField("image", setting.image());
        json.writeStringField("image_digest", setting.imageDigest().orElse(null));
        json.writeStringField("backend", setting.backend());
        json.writeStringField("belljar_version", belljarVersion);
        var limits = setting.limits();
        json.writeObjectFieldStart("limits");
        json.writeNumberField("timeout_ms", limits.timeout().toMillis());
        json.writeNumberField("memory_bytes", limits.memoryBytes());
        json.writeNumberField("processes", limits.processes());
        json.writeNumberField("cores", BigDecimal.valueOf(limits.cores()));
        json.writeNumberField("output_bytes", limits.outputBytes());
        json.writeArrayFieldStart("unenforced");
        for (String protection : limits.unenforced()) {
            json.writeString(protection);
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    private void ending(JsonGenerator json) throws IOException {
        var ending = evidence.ending();
        json.writeNumberField("exit_code", ending.exitCode());
        json.writeBooleanField("timed_out", ending.timedOut());
        json.writeStringField("ended_by", ending.endedBy());
        json.writeBooleanField("stdout_truncated", ending.stdoutTruncated());
        json.writeBooleanField("stderr_truncated", ending.stderrTruncated());
        json.writeStringField("output_sha256", evidence.outputSha256().orElse(null));
        json.writeStringField("started_at", time(ending.startedAt()));
        json.writeStringField("ended_at", time(ending.endedAt()));
        json.writeNumberField("duration_ms", ending.durationMs());
        json.writePOJOField("cpu_ms", ending.cpuMs().orElse(null));
        json.writePOJOField("peak_memory_bytes", ending.peakMemoryBytes().orElse(null));
    }

    /** Each file's hash is among the subjects. */
    private void files(JsonGenerator json) throws IOException {
        json.writeArrayFieldStart("files");
        for (var file : evidence.files()) {
            json.writeStartObject();
            json.writeStringField("path", file.path());
            json.writeNumberField("version", file.version());
            json.writeNumberField("size", file.size());
            json.writeStringField("change", file.change());
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private static String time(Instant instant) {
        return TIME.format(instant);
    }
}
