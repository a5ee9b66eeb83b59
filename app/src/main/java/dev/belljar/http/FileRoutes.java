package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.record.IdempotentCalls;
import dev.belljar.tool.api.DraftReplies;
import dev.belljar.tool.api.FileAddress;
import dev.belljar.tool.api.PercentCoding;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.WriteResult;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.OpenFile;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A project's files as raw bytes, streamed both ways. */
final class FileRoutes {
    /** In Javalin's syntax, where angle brackets take slashes too. */
    static final String PATTERN = "/v1/projects/{project}/files/<path>";

    static final String SHOWN = "/v1/projects/{project}/files/{path}";

    private static final String PREFIX = "/v1/";
    private static final int CHUNK = 32 << 10;

    /** Each asks for something else than replacing the file with the body, so to ignore one would lose data. */
    private static final List<String> UNSUPPORTED =
            List.of("If-Match", "If-None-Match", "If-Unmodified-Since", "Content-Range", "Content-Encoding");

    private interface Change {
        WriteResult make(Project project) throws IOException;
    }

    private final Projects projects;
    private final IdempotentCalls retries;
    private final Bodies bodies;

    FileRoutes(Belljar belljar, Bodies bodies) {
        this.projects = belljar.projects();
        this.retries = belljar.retries();
        this.bodies = bodies;
    }

    void answer(Context context, Caller caller) throws IOException {
        var address = address(context.req());
        var project = projects.open(caller, address.project());
        if (context.method().equals(HandlerType.PUT)) {
            put(context, caller, project, toChange(context.req(), address));
        } else if (context.method().equals(HandlerType.DELETE)) {
            var path = toChange(context.req(), address);
            Replies.send(
                    context.res(),
                    200,
                    CallHeaders.mark(context.res(), change(context, caller, project, path, its -> its.delete(path))));
        } else {
            get(context, project, address);
        }
    }

    /** From the request line itself: Jetty's decoded path drops what follows a semicolon, and Javalin's is lenient. */
    private static FileAddress address(HttpServletRequest request) {
        String path = request.getRequestURI();
        if (path.contains("\uFFFD")) {
            throw invalid("The path is not UTF-8. Percent-encode the name's UTF-8 bytes.");
        }
        return FileAddress.parse(
                path.substring(PREFIX.length()) + "?" + Objects.toString(request.getQueryString(), ""));
    }

    private static ProjectPath toChange(HttpServletRequest request, FileAddress address) {
        if (address.version().isPresent()) {
            throw invalid("A version is never rewritten, so only GET and HEAD take ?version.");
        }
        for (String header : UNSUPPORTED) {
            if (request.getHeader(header) != null) {
                throw invalid("The header " + header + " is not supported here, so nothing was changed.");
            }
        }
        return address.path();
    }

    private void put(Context context, Caller caller, Project project, ProjectPath path) throws IOException {
        if (Objects.toString(context.req().getContentType(), "").startsWith("multipart/form-data")) {
            throw invalid("Send the file's own bytes as the body, not a form: curl -T FILE.");
        }
        try (var body = bodies.ofUpload(context.req())) {
            var outcome = change(context, caller, project, path, its -> its.write(path, body));
            var file = outcome.reply();
            String sha256 = file.path("sha256").asText();
            if (outcome.replayed() && !hasHash(body, file.path("size").asLong(), sha256)) {
                throw IdempotentCalls.reused();
            }
            identify(context.res(), file.path("version").asInt(), sha256);
            boolean created = file.path("change").asText().equals(ChangedFile.Change.CREATED.wireName());
            Replies.send(context.res(), created ? 201 : 200, CallHeaders.mark(context.res(), outcome));
        }
    }

    private IdempotentCalls.Outcome change(
            Context context, Caller caller, Project project, ProjectPath path, Change change) throws IOException {
        var key = CallHeaders.idempotencyKey(context.req());
        if (key.isEmpty()) {
            return new IdempotentCalls.Outcome(
                    WrittenReply.of(change.make(project)).toJson(), false);
        }
        var request = Json.object()
                .put("method", context.method().name())
                .put("project", project.name())
                .put("path", path.toString());
        var stopped = new Cancellation();
        try (var _ = Exchange.of(context.req()).onStop(stopped::cancel)) {
            return retries.once(caller, key.get(), request, stopped, claim -> {
                try {
                    return WrittenReply.of(change.make(DraftReplies.keptFor(claim, project)))
                            .toJson();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** A retry's body cannot be compared before it has come, so it is compared with what the first call stored. */
    private static boolean hasHash(InputStream body, long size, String sha256) throws IOException {
        var digest = Sha256.start();
        byte[] chunk = new byte[CHUNK];
        long seen = 0;
        for (int count = body.read(chunk); count >= 0 && seen <= size; count = body.read(chunk)) {
            digest.update(chunk, 0, count);
            seen += count;
        }
        return Sha256.finish(digest).equals(sha256);
    }

    private static void get(Context context, Project project, FileAddress address) throws IOException {
        try (var open = project.open(address.path(), address.version())) {
            var file = open.file();
            var response = context.res();
            // A sandbox wrote this, so no browser may take it for a page of this server's.
            Replies.begin(response, 200, "application/octet-stream");
            response.setHeader("Content-Disposition", attachment(address.path().name()));
            response.setHeader("Content-Security-Policy", "sandbox; default-src 'none'");
            identify(response, file.version(), file.sha256());
            response.setContentLengthLong(file.size());
            if (isKnown(context.header("If-None-Match"), file.sha256())) {
                response.setStatus(HttpServletResponse.SC_NOT_MODIFIED);
            } else if (context.method().equals(HandlerType.GET)) {
                copy(open, response);
            }
        }
    }

    /** A failure on the way leaves the body short of its length, which is how the client learns of it. */
    private static void copy(OpenFile open, HttpServletResponse response) throws IOException {
        var chunk = ByteBuffer.allocate(CHUNK);
        while (open.content().read(chunk.clear()) >= 0) {
            response.getOutputStream().write(chunk.array(), 0, chunk.position());
        }
    }

    private static void identify(HttpServletResponse response, int version, @Nullable String sha256) {
        response.setIntHeader("Belljar-Version", version);
        if (sha256 != null) {
            response.setHeader("ETag", '"' + sha256 + '"');
        }
    }

    private static boolean isKnown(@Nullable String tags, @Nullable String sha256) {
        return tags != null && sha256 != null && tags.contains('"' + sha256 + '"');
    }

    /** RFC 6266: the exact name encoded, after a plain one for clients that know no better. */
    private static String attachment(String name) {
        return "attachment; filename=\"" + name.replaceAll("[^A-Za-z0-9 ._()-]", "_") + "\"; filename*=UTF-8''"
                + PercentCoding.encode(name);
    }

    private static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message);
    }
}
