package dev.belljar.e2b;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.lasting.LastingSandboxes;
import dev.belljar.lasting.SandboxInfo;
import dev.belljar.lasting.SandboxRegistry;
import dev.belljar.lasting.SandboxSpec;
import dev.belljar.lasting.Snapshots;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The routes that a key opens: sandboxes, snapshots and templates. */
final class ControlApi {
    private static final Pattern TAKEN = Pattern.compile(
            "(?:/v\\d)?/(sandboxes|snapshots|templates|volumes|volumecontent|secrets|events)(?:/(.*))?");
    private static final int MOST_LISTED = 100;
    private static final int MOST_FORKS = 20;

    private final LastingSandboxes sandboxes;
    private final SandboxJson shapes;

    ControlApi(LastingSandboxes sandboxes, String domain) {
        this.sandboxes = sandboxes;
        this.shapes = new SandboxJson(sandboxes.limits(), domain);
    }

    static boolean takes(String path) {
        return !path.startsWith("/v1/") && TAKEN.matcher(path).matches();
    }

    void answer(E2bExchange call) throws IOException {
        var caller = call.gate().identify();
        var route = TAKEN.matcher(call.path());
        if (!route.matches()) {
            throw call.noRoute();
        }
        String rest = Objects.requireNonNullElse(route.group(2), "");
        byte[] body = call.gate().body();
        switch (route.group(1)) {
            case "sandboxes" -> sandboxes(call, caller, rest, body);
            case "snapshots" -> listSnapshots(call, caller);
            case "templates" -> templates(call, caller, E2bExchange.decode(rest));
            case "volumes", "volumecontent" ->
                throw E2bException.notOffered(
                        "volumes", "The metadata " + SandboxSpec.PROJECT + " puts a project at /work.");
            default -> throw E2bException.notOffered(route.group(1), "");
        }
    }

    private void sandboxes(E2bExchange call, Caller caller, String rest, byte[] body) throws IOException {
        String[] parts = rest.split("/", 2);
        String id = parts[0];
        if (id.isEmpty() && call.method().equals("POST")) {
            var spec = shapes.spec(Fields.parse(body));
            call.reply(
                    201,
                    shapes.sandbox(sandboxes.create(
                            caller, spec, call.header("Idempotency-Key").orElse(""))));
        } else if (id.isEmpty() && call.method().equals("GET")) {
            list(call, caller);
        } else if (parts.length == 1 && call.method().equals("GET")) {
            call.reply(200, shapes.detail(sandboxes.registry().require(caller, id)));
        } else {
            String action = call.method() + " " + (parts.length == 1 ? "" : parts[1]);
            call.gate().serve(sandboxes.owned(id), body, () -> act(call, caller, id, action, Fields.parse(body)));
        }
    }

    private void act(E2bExchange call, Caller caller, String id, String action, Fields asked) throws IOException {
        call.noContent();
        switch (action) {
            case "DELETE " -> sandboxes.kill(caller, id);
            case "POST connect", "POST resume" -> {
                if (asked.has("cpuCount") || asked.has("memoryMB")) {
                    throw E2bException.notOffered(
                            "resizing", "Make a snapshot, and a sandbox of the new size from that.");
                }
                boolean resumed = sandboxes.connect(caller, id, asked.seconds("timeout"), asked.flag("memory", true));
                call.reply(
                        resumed ? 201 : 200, shapes.sandbox(sandboxes.registry().require(caller, id)));
            }
            case "POST timeout" ->
                sandboxes.setTimeout(
                        caller, id, asked.seconds("timeout").orElseThrow(() -> Fields.wrong("timeout", "given")));
            case "POST pause" -> sandboxes.pause(caller, id, asked.flag("memory", true));
            case "POST fork" -> {
                int count = asked.count("count").orElse(1);
                if (count < 1 || count > MOST_FORKS) {
                    throw Fields.wrong("count", "from 1 to " + MOST_FORKS);
                }
                var forks = sandboxes.fork(caller, id, count, asked.seconds("timeout"));
                call.reply(201, array(forks, fork -> Json.object().set("sandbox", shapes.sandbox(fork))));
            }
            case "POST snapshots" ->
                call.reply(
                        201,
                        SandboxJson.snapshot(sandboxes.snapshot(
                                caller, id, asked.text("name").filter(name -> !name.isEmpty()))));
            case "GET metrics" -> metrics(call, caller, id);
            case "PUT network" ->
                sandboxes.change(caller, id, spec -> spec.with(SandboxJson.rules(asked, asked, spec.network())));
            case "PUT paused-retention" ->
                sandboxes.change(caller, id, spec -> spec.retainedFor(SandboxJson.retention(asked)));
            default -> throw call.noRoute();
        }
    }

    private void metrics(E2bExchange call, Caller caller, String id) throws IOException {
        long start =
                call.query("start").map(value -> Fields.number("start", value)).orElse(0L);
        long end = call.query("end").map(value -> Fields.number("end", value)).orElse(Long.MAX_VALUE);
        var spec = sandboxes.registry().require(caller, id).spec();
        var samples = sandboxes.metrics(caller, id).stream()
                .filter(sample ->
                        sample.time().getEpochSecond() >= start && sample.time().getEpochSecond() <= end)
                .toList();
        call.reply(200, array(samples, sample -> shapes.sample(spec, sample)));
    }

    private void list(E2bExchange call, Caller caller) throws IOException {
        // The SDKs escape each name and value once more than the parameter needs.
        var metadata = new HashMap<String, String>();
        E2bExchange.pairs(call.query("metadata").orElse(""))
                .forEach((key, value) -> metadata.put(E2bExchange.decode(key), E2bExchange.decode(value)));
        String usual = call.path().startsWith("/v2") ? "running,paused" : "running";
        var states = List.of(call.query("state").orElse(usual).split(",", -1));
        if (!List.of("running", "paused").containsAll(states)) {
            throw Fields.wrong("state", "running or paused");
        }
        var template = call.query("template");
        var since = call.query("startedAfter")
                .map(text -> time("startedAfter", text))
                .orElse(Instant.MIN);
        Predicate<SandboxInfo> wanted = info -> states.contains(SandboxJson.state(info))
                && info.spec().metadata().entrySet().containsAll(metadata.entrySet())
                && template.map(info.spec().template()::equals).orElse(true)
                && !info.startedAt().isBefore(since);
        var query = new SandboxRegistry.Query(
                wanted,
                call.query("belljarUsers").equals(Optional.of("all")),
                call.query("order").orElse("").equals("asc"),
                cursor(call),
                limit(call) + 1);
        page(call, sandboxes.registry().list(caller, query), SandboxInfo::startedAt, shapes::listed);
    }

    private void listSnapshots(E2bExchange call, Caller caller) throws IOException {
        if (!call.method().equals("GET")) {
            throw call.noRoute();
        }
        var sandbox = call.query("sandboxID");
        var name = call.query("name");
        Predicate<Snapshots.Snapshot> wanted =
                snapshot -> sandbox.map(snapshot.sandbox()::equals).orElse(true)
                        && name.map(given -> snapshot.id().equals(given)
                                        || snapshot.id().startsWith(given + ":"))
                                .orElse(true);
        var found = sandboxes.snapshots().list(caller, wanted, cursor(call), limit(call) + 1);
        page(call, found, Snapshots.Snapshot::createdAt, SandboxJson::snapshot);
    }

    private void templates(E2bExchange call, Caller caller, String rest) throws IOException {
        String name = rest.replaceFirst("^aliases/", "");
        if (call.method().equals("GET") && !name.equals(rest)) {
            requireTemplate(sandboxes.hasTemplate(caller, name), name);
            call.reply(200, Json.object().put("templateID", name).put("public", false));
        } else if (call.method().equals("DELETE") && !rest.equals("tags")) {
            requireTemplate(sandboxes.snapshots().delete(caller, rest), rest);
            call.noContent();
        } else {
            throw E2bException.notOffered(
                    "template builds",
                    "Give a snapshot the template's name, or build an image with `belljar image build NAME`.");
        }
    }

    private static void requireTemplate(boolean found, String name) {
        if (!found) {
            throw new BelljarException(ErrorCode.NOT_FOUND, "The template " + Text.quote(name) + " was not found.");
        }
    }

    /** @param found has one more than the page, if there is more */
    private static <T> void page(
            E2bExchange call, List<T> found, Function<T, Instant> position, Function<T, JsonNode> shape)
            throws IOException {
        var shown = found.subList(0, Math.min(found.size(), limit(call)));
        if (shown.size() < found.size()) {
            call.response()
                    .setHeader("X-Next-Token", position.apply(shown.getLast()).toString());
        }
        call.reply(200, array(shown, shape));
    }

    private static int limit(E2bExchange call) {
        long asked =
                call.query("limit").map(value -> Fields.number("limit", value)).orElse((long) MOST_LISTED);
        if (asked < 1) {
            throw Fields.wrong("limit", "1 or more");
        }
        return (int) Math.min(asked, MOST_LISTED);
    }

    private static Optional<Instant> cursor(E2bExchange call) {
        return call.query("nextToken").map(text -> time("nextToken", text));
    }

    private static Instant time(String name, String text) {
        try {
            var time = OffsetDateTime.parse(text.replace(' ', '+'));
            if (time.getYear() >= 0 && time.getYear() <= 9999) {
                return time.toInstant();
            }
        } catch (DateTimeParseException e) {
            // It is refused below.
        }
        throw Fields.wrong(name, "a time in RFC 3339");
    }

    static <T> ArrayNode array(List<T> items, Function<T, JsonNode> shape) {
        return Json.MAPPER.createArrayNode().addAll(items.stream().map(shape).toList());
    }
}
