package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.belljar.account.Scope;
import dev.belljar.admission.RunQueue;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Doc;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.diff.FileDiff;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileVersion;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What changed between two versions of a file. */
record DiffRoute(Projects projects, RunQueue turns) {
    private static final int MAX_BYTES = 1 << 20;

    enum Kind {
        TEXT,
        SAME,
        BINARY,
        TOO_LARGE;

        @JsonValue
        String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    record Diff(
            @Doc("The older side; null where there was no file.") @Nullable
            FileVersion from,

            @Doc("The newer side; null where there is no file.") @Nullable
            FileVersion to,

            @Doc("Only text has hunks. too_large is past 8 MiB or 500,000 lines on a side.")
            Kind kind,

            @Doc("A unified diff without its heading. Without an encoding, bytes that are not UTF-8 become U+FFFD.")
            String hunks,

            @Doc("Whether the hunks were cut, at 1 MiB.") boolean truncated) {}

    void addTo(Router router) {
        router.scoped(Scope.TOOLS, "/v1/projects/{project}/diff", this::answer, HandlerType.GET, HandlerType.HEAD);
    }

    private void answer(Context context, Caller caller) throws IOException {
        var query = new QueryValues(context, "path", "from", "to", "encoding");
        var project = projects.open(caller, PathNames.besideAQuery(context));
        var path = ProjectPath.parse(query.text("path")
                .orElseThrow(() ->
                        new BelljarException(ErrorCode.INVALID_ARGUMENT, "Name the file in the query: ?path=PATH.")));
        var from = version(query, "from");
        var to = version(query, "to");
        var encoding = query.text("encoding").map(DiffRoute::charset);
        Object described;
        try (var _ = turns.acquire(caller.account(), new Cancellation())) {
            described = describe(FileDiff.of(project, path, from, to), encoding);
        }
        Replies.stream(context.res(), described);
    }

    private static Optional<Integer> version(QueryValues query, String name) {
        return query.number(name, 0, Integer.MAX_VALUE).map(Long::intValue);
    }

    private static Charset charset(String name) {
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The encoding " + Text.quote(name) + " is unknown. Give one such as utf-8 or windows-1252.",
                    e);
        }
    }

    private static Diff describe(FileDiff diff, Optional<Charset> encoding) throws IOException {
        var outcome = encoding.isPresent() ? diff.compareAs(encoding.get()) : diff.compare();
        var kind = switch (outcome) {
            case FileDiff.Hunks _ -> Kind.TEXT;
            case FileDiff.NoLines.SAME -> Kind.SAME;
            case FileDiff.NoLines.BINARY -> Kind.BINARY;
            case FileDiff.NoLines.TOO_LARGE -> Kind.TOO_LARGE;
        };
        byte[] bytes = outcome instanceof FileDiff.Hunks hunks ? hunks.bytes() : new byte[0];
        return new Diff(
                diff.before().orElse(null),
                diff.after().orElse(null),
                kind,
                new String(bytes, 0, Math.min(bytes.length, MAX_BYTES), UTF_8),
                bytes.length > MAX_BYTES);
    }
}
