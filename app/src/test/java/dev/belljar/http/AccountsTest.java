package dev.belljar.http;

import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys, limits and the queue, on a running server with two places and a queue of four. */
class AccountsTest {
    private static final String FILES = " /v1/projects/default/files/";

    private static Server server;
    private static Tenant admin;
    private static Tenant scraper;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--concurrency", "2", "--queue", "4", "--quota", "1KiB", "--account-rate", "5000");
        admin = Tenant.of(server, "operator", Scope.ADMIN);
        scraper = Tenant.of(server, "operator", Scope.METRICS);
    }

    @AfterAll
    static void stop() throws IOException {
        try (var stopping = server) {
            assertThat(stopping.log()).doesNotContainPattern("belljar_[0-9a-f]{64}");
        }
    }

    @Test
    void aKeyRevokedAtTheCommandLineFailsAtOnceAndItsCallsEnd() throws Exception {
        var made = server.cli()
                .run("keys", "create", "--account", "gone", "--label", "CI \u202Eé", "--json")
                .json();
        var tenant = new Tenant(server, made.path("key").asText(), "");
        var colleague = Tenant.of(server, "gone", Scope.TOOLS);
        admin.send("PATCH /v1/admin/accounts/gone", "{\"concurrency\": 2}");
        var spared = start(colleague, "sleep 600");
        awaitQueue(1, 0);
        // This one would go on without its connection.
        var once = tenant.bashRequest("sleep 600")
                .header("Idempotency-Key", "once")
                .build();
        var running = server.client().sendAsync(once, BodyHandlers.ofString());
        awaitQueue(2, 0);
        var calls = List.of(running, start(tenant, "sleep 600"));
        awaitQueue(2, 1);

        assertThat(server.cli().run("keys", "revoke", made.path("id").asText()).exitCode())
                .isZero();
        assertThat(tenant.send("GET /v1/tools").statusCode()).isEqualTo(401);
        for (var call : calls) {
            assertThatThrownBy(() -> call.get(30, TimeUnit.SECONDS)).hasCauseInstanceOf(IOException.class);
        }
        awaitQueue(1, 0);
        assertThat(spared).isNotDone();
        end(List.of(spared));

        assertThat(server.cli().run("keys", "ls", "--account", "gone").stdout())
                .hasLineCount(3)
                .containsPattern(made.path("id").asText() + " +gone +tools +\\S+Z +\\S+Z +CI \\\\u202eé\n")
                .doesNotContain("belljar_");
    }

    @Test
    void anAdminMakesListsAndRevokesKeys() throws Exception {
        var created = admin.send("POST /v1/admin/keys", "{\"account\": \"new\", \"label\": \"trial\"}");
        assertThat(created.statusCode()).isEqualTo(201);
        var tenant = new Tenant(server, json(created).path("key").asText(), "");
        assertThat(tenant.send("GET /v1/tools").statusCode()).isEqualTo(200);

        var revoked = json(
                admin.send("POST /v1/admin/keys/" + json(created).path("id").asText() + "/revoke"));
        assertThat(revoked.path("revoked_at").isTextual()).isTrue();
        assertThat(revoked.path("label").asText()).isEqualTo("trial");
        assertThat(tenant.send("GET /v1/tools").statusCode()).isEqualTo(401);
        var listed = admin.send("GET /v1/admin/keys?account=new");
        assertThat(listed.body()).doesNotContain("belljar_");
        assertThat(json(listed).path("keys")).containsExactly(revoked);
    }

    @Test
    void theListingsArePaged() throws Exception {
        for (int count = 0; count < 201; count++) {
            admin.send("POST /v1/admin/keys", "{\"account\": \"many" + count + "\"}");
        }
        for (var listing : Map.of("keys", "account", "accounts", "name").entrySet()) {
            String route = "GET /v1/admin/" + listing.getKey();
            var first = json(admin.send(route));
            var second = json(
                    admin.send(route + "?cursor=" + first.path("next_cursor").asText()));
            assertThat(second.path("next_cursor").isNull()).isTrue();
            var names = Json.MAPPER.createArrayNode().add(first).add(second).findValuesAsText(listing.getValue());
            assertThat(names)
                    .filteredOn(name -> name.startsWith("many"))
                    .hasSize(201)
                    .doesNotHaveDuplicates();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        POST /v1/admin/keys                | {}                                    | 400 | needs an account
        POST /v1/admin/keys                | {"account": "a", "scopes": ["admin"]} | 400 | scopes
        POST /v1/admin/keys                | {"account": "a", "scope": ["admin"]}  | 400 | must be a string
        POST /v1/admin/keys                | {"account": "a", "scope": "root"}     | 400 | approve, admin
        POST /v1/admin/keys                | {"account": "a", "label": "\\u001b"}  | 400 | control
        POST /v1/admin/keys?scope=approve  | {"account": "a"}                      | 400 | no query
        POST /v1/admin/keys/key_0/revoke   | ''                                    | 404 | no such key
        GET /v1/admin/keys?acount=a        | ''                                    | 400 | acount
        PATCH /v1/admin/accounts/a         | {"rate": 5, "concurrency": 0}         | 400 | from 1 to
        PATCH /v1/admin/accounts/a         | {"rate": 1.5}                         | 400 | whole number
        PATCH /v1/admin/accounts/a         | {"storage": -1}                       | 400 | a size
        PATCH /v1/admin/accounts/a         | {"quota": 1}                          | 400 | rate, storage
        PATCH /v1/admin/accounts/a         | []                                    | 400 | JSON object
        PATCH /v1/admin/accounts/a%20b     | {"rate": 5}                           | 400 | 1 to 64
        """)
    void aMistakeIsNamedAndChangesNothing(String route, String body, int status, String words) throws Exception {
        var response = admin.send(route, body);
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body()).contains(words);
        assertThat(json(admin.send("GET /v1/admin/accounts")).findValuesAsText("name"))
                .doesNotContain("a");
    }

    @Test
    void aRateSetAtTheCommandLineHoldsForAllOfAnAccountsUsersAndWaysIn() throws Exception {
        var tenant = Tenant.of(server, "hasty", Scope.TOOLS);
        assertThat(server.cli()
                        .run("accounts", "set", "hasty", "rate=2", "storage=1MiB")
                        .stdout())
                .containsPattern("hasty +1 +0 +\\(no limit\\) +2/min +1 MiB +\\(default\\)\n");
        assertThat(tenant.as("ann").call("file_list", Map.of()).statusCode()).isEqualTo(200);
        assertThat(tenant.as("bob").send("PUT" + FILES + "a", "a").statusCode()).isEqualTo(201);

        for (var refused :
                List.of(tenant.as("eve").bash("true"), tenant.send("GET" + FILES + "a"), tenant.send("GET /v1/runs"))) {
            assertThat(refused.statusCode()).isEqualTo(429);
            assertThat(refused.headers().firstValueAsLong("Retry-After").orElseThrow())
                    .isBetween(15L, 30L);
        }
        assertThat(tenant.send("POST /mcp", """
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "file_list"}}""").body()).contains("over its rate of 2 calls", "\"isError\":true");

        assertThat(asAdmin("hasty", "GET" + FILES + "b", "")).isEqualTo(404);
        assertThat(asAdmin("hasty", "POST /v1/tools/file_list", "{}")).isEqualTo(200);

        var account = json(admin.send("PATCH /v1/admin/accounts/hasty", "{\"rate\": null}"));
        assertThat(account.path("limits")).hasToString("{\"concurrency\":null,\"rate\":5000,\"storage\":1048576}");
        assertThat(account.path("overrides")).hasToString("{\"concurrency\":null,\"rate\":null,\"storage\":1048576}");
        assertThat(tenant.call("file_list", Map.of()).statusCode()).isEqualTo(200);
    }

    @Test
    void aSettingsFlagIsNotTakenForAnAccountsLimit() throws Exception {
        var mistaken = server.cli().run("accounts", "set", "typo", "rate=5", "--concurrency", "2");
        assertThat(mistaken.exitCode()).isEqualTo(125);
        assertThat(mistaken.stderr()).contains("concurrency=2");
        assertThat(server.cli().run("accounts", "ls", "--json").json().findValuesAsText("name"))
                .contains("operator")
                .doesNotContain("typo");
    }

    @Test
    void anAccountsOwnStorageLimitReplacesTheDefault() throws Exception {
        var large = Tenant.of(server, "large", Scope.TOOLS);
        var small = Tenant.of(server, "small", Scope.TOOLS);
        String content = "x".repeat(2000);
        assertThat(large.send("PUT" + FILES + "a", content).body()).contains("quota_exceeded", "1 KiB");
        admin.send("PATCH /v1/admin/accounts/large", "{\"storage\": \"2KiB\"}");
        assertThat(large.send("PUT" + FILES + "a", content).statusCode()).isEqualTo(201);
        assertThat(small.send("PUT" + FILES + "a", content).statusCode()).isEqualTo(403);
        admin.send("PATCH /v1/admin/accounts/small", "{\"storage\": 0}");
        assertThat(small.send("PUT" + FILES + "a", "x").body()).contains("quota of 0 bytes");
    }

    @Test
    void byDefaultAnAccountLeavesTheLastPlaceFree() throws Exception {
        var tenant = Tenant.of(server, "single", Scope.TOOLS);
        var calls = List.of(start(tenant.as("ann"), "sleep 600"), start(tenant.as("bob"), "sleep 600"));
        awaitQueue(1, 1);
        assertThat(server.run("bash", "echo free").path("stdout").asText()).isEqualTo("free\n");
        end(calls);
    }

    @Test
    void aFloodUnderManyUsersNamesNeitherShutsOutNorOutrunsAQuietAccount() throws Exception {
        admin.send("PATCH /v1/admin/accounts/flood", "{\"concurrency\": 2}");
        var flooder = Tenant.of(server, "flood", Scope.TOOLS);
        var flood = new ArrayList<CompletableFuture<HttpResponse<String>>>();
        for (int count = 1; count <= 6; count++) {
            flood.add(start(flooder.as("user" + count), "sleep 600"));
            awaitQueue(Math.min(count, 2), Math.max(0, count - 2));
        }
        assertThat(flooder.as("one more").bash("true").statusCode()).isEqualTo(429);

        var quiet = start(Tenant.of(server, "quiet", Scope.TOOLS), "echo quiet");
        assertThat(flood.getLast().get(30, TimeUnit.SECONDS).statusCode()).isEqualTo(429);
        flood.getFirst().cancel(true);
        assertThat(json(quiet.get(30, TimeUnit.SECONDS)).path("stdout").asText())
                .isEqualTo("quiet\n");
        end(flood);
    }

    @Test
    void anAdminSpendsNoneOfAnAccountsRate() throws Exception {
        admin.send("PATCH /v1/admin/accounts/watched", "{\"rate\": 1}");
        assertThat(asAdmin("watched", "GET /v1/runs", "")).isEqualTo(200);
        assertThat(asAdmin("watched", "POST /v1/tools/file_list", "{}")).isEqualTo(200);
        assertThat(Tenant.of(server, "watched", Scope.TOOLS)
                        .send("GET /v1/runs")
                        .statusCode())
                .isEqualTo(200);
    }

    private static int asAdmin(String account, String route, String body) throws Exception {
        return server.send(admin.request(route, body).header(Authenticator.ACCOUNT_HEADER, account))
                .statusCode();
    }

    private static CompletableFuture<HttpResponse<String>> start(Tenant tenant, String code) {
        return server.client().sendAsync(tenant.bashRequest(code).build(), BodyHandlers.ofString());
    }

    private static void end(List<CompletableFuture<HttpResponse<String>>> calls) throws Exception {
        calls.forEach(call -> call.cancel(true));
        awaitQueue(0, 0);
    }

    private static void awaitQueue(int running, int waiting) throws Exception {
        var wanted = List.of("belljar_queue_running " + running + ".0", "belljar_queue_waiting " + waiting + ".0");
        Await.until(
                wanted.toString(),
                () -> scraper.send("GET /metrics")
                        .body()
                        .lines()
                        .collect(Collectors.toSet())
                        .containsAll(wanted));
    }
}
