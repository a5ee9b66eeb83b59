package dev.belljar.e2b;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.lasting.LastingSandbox;
import dev.belljar.lasting.User;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** envd's downloads and uploads. Each is passed through a piece at a time. */
record FileTransfers(LastingSandbox sandbox, E2bExchange call) {
    static final String PATH = "/files";

    private static final String METADATA = "x-metadata-";
    private static final Pattern RANGE = Pattern.compile("bytes=(\\d{1,18})?-(\\d{1,18})?");
    private static final int CHUNK = 64 << 10;

    static void serve(SandboxAuth entrance, E2bExchange call) throws IOException {
        if (call.query(SandboxAuth.SIGNATURE).isPresent()) {
            // The URL is the whole credential, so any page that has it may use it.
            call.response().setHeader("Access-Control-Allow-Origin", "*");
            call.response().setHeader("Access-Control-Allow-Headers", "*");
        }
        switch (call.method()) {
            case "GET" ->
                entrance.streaming(
                        entrance.byTokenOrSignature("read"), sandbox -> new FileTransfers(sandbox, call).download());
            case "POST" ->
                entrance.streaming(
                        entrance.byTokenOrSignature("write"), sandbox -> new FileTransfers(sandbox, call).upload());
            case "OPTIONS" -> call.noContent();
            default -> throw call.noRoute();
        }
    }

    private void download() throws IOException {
        var request =
                Json.object().put("path", user().resolve(call.query("path").orElse("")));
        var range = RANGE.matcher(call.header("Range").orElse(""));
        boolean ranged = range.matches() && (range.group(1) != null || range.group(2) != null);
        if (ranged) {
            request.put("first", range.group(1) == null ? null : Long.valueOf(range.group(1)))
                    .put("last", range.group(2) == null ? null : Long.valueOf(range.group(2)));
        }
        call.gate().watch();
        try (var helper = sandbox.read("read", request, call.cancellation())) {
            var found = helper.answer();
            long size = found.path("size").asLong();
            long start = found.path("start").asLong();
            long length = Math.max(0, found.path("end").asLong() - start);
            boolean partial = ranged && size > 0;
            var response = call.response();
            // The code wrote it, and this may be the console's origin.
            call.begin(!partial ? 200 : length > 0 ? 206 : 416, "application/octet-stream");
            response.setHeader("Content-Security-Policy", "sandbox; default-src 'none'");
            response.setHeader("Accept-Ranges", "bytes");
            if (partial) {
                response.setHeader(
                        "Content-Range",
                        "bytes " + (length > 0 ? start + "-" + (start + length - 1) : "*") + "/" + size);
            }
            if (size > 0) {
                response.setContentLengthLong(length);
            }
            byte[] buffer = new byte[CHUNK];
            for (int count; (count = helper.read(buffer)) >= 0; length -= count) {
                response.getOutputStream().write(buffer, 0, count);
            }
            if (length > 0) {
                throw new IOException("the file shrank while it was read");
            }
        }
    }

    private void upload() throws IOException {
        String type = call.header("Content-Type").orElse("");
        InputStream raw = call.request().getInputStream();
        call.reply(
                200,
                sandbox.change(
                        helpers -> {
                            try (var files = new Uploads(helpers, user(), metadata())) {
                                var body = call.header("Content-Encoding")
                                                .filter("gzip"::equalsIgnoreCase)
                                                .isPresent()
                                        ? new GZIPInputStream(raw, CHUNK)
                                        : raw;
                                if (type.toLowerCase(Locale.ROOT).startsWith("multipart/")) {
                                    files.takeParts(body, type, call.query("path"));
                                } else {
                                    files.take(
                                            body, call.query("path").orElseThrow(() -> Fields.wrong("path", "given")));
                                }
                                return files.written();
                            } catch (ZipException e) {
                                throw new BelljarException(
                                        ErrorCode.INVALID_ARGUMENT, "The body is not valid gzip.", e);
                            }
                        },
                        call.cancellation()));
    }

    private User user() {
        return User.named(call.query("username").orElse(""));
    }

    private Map<String, String> metadata() {
        var metadata = new TreeMap<String, String>();
        for (String header : Collections.list(call.request().getHeaderNames())) {
            String name = header.toLowerCase(Locale.ROOT);
            if (name.startsWith(METADATA) && name.length() > METADATA.length()) {
                metadata.put(name.substring(METADATA.length()), call.request().getHeader(header));
            }
        }
        return metadata;
    }
}
