package dev.belljar.http;

import static io.javalin.http.HandlerType.GET;
import static io.javalin.http.HandlerType.HEAD;
import static io.javalin.http.HandlerType.PATCH;
import static io.javalin.http.HandlerType.POST;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.account.AccountInfo;
import dev.belljar.account.EgressList;
import dev.belljar.account.KeyInfo;
import dev.belljar.account.Limit;
import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Keys and accounts, for an admin. */
record AccountRoutes(Belljar belljar, Bodies bodies) {
    private static final String KEYS = "/v1/admin/keys";
    private static final String ACCOUNTS = "/v1/admin/accounts";
    private static final List<String> KEY_FIELDS = List.of("account", "scope", "label");
    private static final int PAGE = 200;

    void addTo(Router router) {
        router.scoped(Scope.ADMIN, KEYS, this::keys, GET, HEAD, POST);
        router.scoped(Scope.ADMIN, KEYS + "/{key_id}/revoke", this::revoke, POST);
        router.query(Scope.ADMIN, ACCOUNTS, (context, _) -> accounts(context));
        router.scoped(Scope.ADMIN, ACCOUNTS + "/{account}", this::setLimits, PATCH);
    }

    private void keys(Context context, Caller admin) throws IOException {
        if (context.method().equals(POST)) {
            CallHeaders.refuseIdempotencyKey(context.req());
            Replies.send(context.res(), 201, createKey(body(context)));
            return;
        }
        var query = new QueryValues(context, "account", "cursor");
        var keys = belljar.keys().list(query.text("account"), query.text("cursor"), PAGE + 1);
        Replies.send(context.res(), 200, page("keys", keys, KeyInfo::toJson, KeyInfo::id));
    }

    private JsonNode createKey(JsonNode body) {
        for (var field : body.properties()) {
            if (!KEY_FIELDS.contains(field.getKey())) {
                throw invalid("The field " + Text.quote(field.getKey()) + " is unknown. The fields are: "
                        + String.join(", ", KEY_FIELDS) + ".");
            }
        }
        return belljar.keys()
                .issue(
                        text(body, "account"),
                        text(body, "scope").map(Scope::named).orElse(Scope.TOOLS),
                        text(body, "label").orElse(""))
                .toJson();
    }

    private void revoke(Context context, Caller admin) throws IOException {
        requireNoQuery(context);
        Replies.send(
                context.res(),
                200,
                belljar.keys().revoke(context.pathParam("key_id")).toJson());
    }

    private JsonNode accounts(Context context) {
        var query = new QueryValues(context, "cursor");
        var accounts = belljar.accounts().list(query.text("cursor"), PAGE + 1);
        return page("accounts", accounts, AccountInfo::toJson, AccountInfo::name);
    }

    private void setLimits(Context context, Caller admin) throws IOException {
        var changes = new EnumMap<Limit, Optional<Long>>(Limit.class);
        var egress = Optional.<EgressList>empty();
        for (var field : body(context).properties()) {
            if (field.getKey().equals(EgressList.NAME)) {
                egress = Optional.of(egress(field.getValue()));
                continue;
            }
            var limit = Limit.named(field.getKey());
            var value = field.getValue();
            changes.put(limit, value.isNull() ? Optional.empty() : limit.parse(value.asText()));
        }
        Replies.send(
                context.res(),
                200,
                belljar.accounts()
                        .set(context.pathParam("account"), changes, egress)
                        .toJson());
    }

    private static EgressList egress(JsonNode value) {
        if (value.isNull()) {
            return new EgressList(Optional.empty());
        }
        if (!value.isArray() || !value.valueStream().allMatch(JsonNode::isTextual)) {
            throw invalid("The field egress must be a list of hosts, or null.");
        }
        return EgressList.of(value.valueStream().map(JsonNode::asText).toList());
    }

    /** Takes one item more than a page holds, as the sign that there is another. */
    private static <T> JsonNode page(
            String name, List<T> items, Function<T, JsonNode> json, Function<T, String> cursor) {
        var page = Json.object();
        page.putArray(name).addAll(items.stream().limit(PAGE).map(json).toList());
        return page.put("next_cursor", items.size() > PAGE ? cursor.apply(items.get(PAGE - 1)) : null);
    }

    private JsonNode body(Context context) throws IOException {
        requireNoQuery(context);
        try (var in = bodies.ofCall(context.req())) {
            var body = Json.parse(in.readAllBytes(), "The request body");
            if (!body.isObject()) {
                throw invalid("The request body must be a JSON object.");
            }
            return body;
        }
    }

    private static Optional<String> text(JsonNode body, String field) {
        if (body.hasNonNull(field) && !body.path(field).isTextual()) {
            throw invalid("The field " + field + " must be a string.");
        }
        return Optional.ofNullable(body.path(field).textValue());
    }

    private static void requireNoQuery(Context context) {
        if (context.queryString() != null) {
            throw invalid("This route takes no query. Nothing was changed.");
        }
    }

    private static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message);
    }
}
