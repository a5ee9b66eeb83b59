package dev.belljar.http;

import static dev.belljar.http.RawClient.ask;
import static dev.belljar.http.RawClient.bearer;
import static dev.belljar.testing.Server.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.account.Scope;
import dev.belljar.store.Store;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The console's files, and the routes that were made for it. */
class ConsoleRoutesTest {
    private static Server server;
    private static Tenant tools;
    private static Tenant admin;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--run-code-account=keyless");
        tools = new Tenant(server, server.key(), "");
        admin = Tenant.of(server, "admin", Scope.ADMIN);
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void theRootLeadsToThePageByARelativeAddress() throws IOException {
        for (String request : List.of("GET /", "GET /console")) {
            var answer = ask(server, request);
            assertThat(answer.status()).isEqualTo(302);
            assertThat(answer.headers()).containsEntry("Location", "console/");
        }
    }

    @Test
    void thePageComesWithAStrictPolicyAndNoCookie() throws Exception {
        var page = ask(server, "GET /console/");
        assertThat(page.headers().get("Content-Security-Policy"))
                .contains("default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'")
                .doesNotContain("unsafe", "blob:", "*", "http");
        assertThat(page.headers())
                .containsEntry("X-Content-Type-Options", "nosniff")
                .doesNotContainKey("Set-Cookie");
        var again = tools.request("GET /console/", "")
                .header("If-None-Match", page.headers().get("ETag"));
        assertThat(server.send(again).statusCode()).isEqualTo(304);
    }

    @Test
    void theTerminalsFrameMayStyleItselfAndNoMore() throws IOException {
        assertThat(ask(server, "GET /console/terminal.html").headers().get("Content-Security-Policy"))
                .contains(
                        "default-src 'none'; script-src 'self';", "frame-ancestors 'self'", "require-trusted-types-for")
                .doesNotContain("connect-src", "img-src");
    }

    @Test
    void nothingElseOfTheJarIsServed() throws IOException {
        for (String name :
                List.of("none.js", "..%2FAsset.class", "..%2F..%2Fhttp%2Fopenapi.json", "..%2Fweb%2Fmain.js")) {
            ask(server, "GET /console/" + name).isRefusal(404, "not_found", "no such file");
        }
    }

    @Test
    void anotherSitesPageCanOnlyLinkToTheServer() throws IOException {
        for (String site : List.of("Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site")) {
            ask(server, "GET /v1/tools", bearer(server), site).isRefusal(403, "forbidden", "Another site");
            ask(server, "GET /console/", site, "Sec-Fetch-Dest: iframe").isRefusal(403, "forbidden", "Another site");
            ask(server, "POST /run_code", site, "Sec-Fetch-Dest: document").isRefusal(403, "forbidden", "Another site");
            assertThat(ask(server, "GET /console/", site, "Sec-Fetch-Dest: document")
                            .status())
                    .isEqualTo(200);
        }
    }

    @Test
    void anAdminKeyActsForAnAccountOnlyWhenItNamesIt() throws Exception {
        tools.send("PUT /v1/projects/named/files/a", "of the account");
        String read = "GET /v1/projects/named/files/a";
        String named = "Belljar-Account: test";
        ask(server, read, admin.bearer()).isRefusal(403, "forbidden", "scope tools");
        assertThat(ask(server, read, admin.bearer(), named).body()).isEqualTo("of the account");
        ask(server, read, admin.bearer(), "Belljar-Account: other").isRefusal(404, "not_found", "a");
        ask(server, read, admin.bearer(), named, "Belljar-User: ann").isRefusal(404, "not_found", "a");
        ask(server, read, admin.bearer(), "Belljar-Account: a b").isRefusal(400, "invalid_argument", "account's name");
        ask(server, read, admin.bearer(), named, named).isRefusal(400, "invalid_argument", "only once");
        ask(server, "GET /v1/approvals", bearer(server), named).isRefusal(403, "forbidden", "scope approve");
        for (String route : List.of("POST /mcp", "POST /run_code")) {
            ask(server, route, admin.bearer(), named).isRefusal(403, "forbidden", "takes no Belljar-Account");
        }
    }

    @Test
    void aDiffIsOfAnyTwoVersions() throws Exception {
        for (String content : List.of("a\nb\n", "a\nc\n", "a\nc\n", "\0")) {
            tools.send("PUT /v1/projects/p%20q/files/x%2By", content);
        }
        tools.send("DELETE /v1/projects/p%20q/files/x%2By");
        assertThat(diff("&to=2").path("hunks").asText()).isEqualTo("@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
        assertThat(diff("&to=1").path("hunks").asText()).isEqualTo("@@ -0,0 +1,2 @@\n+a\n+b\n");
        assertThat(diff("&from=2&to=2").path("kind").asText()).isEqualTo("same");
        assertThat(diff("").path("kind").asText()).isEqualTo("binary");
        assertThat(diff("&from=1").path("to").isNull()).isTrue();
        assertThat(diff("&to=99").at("/error/message").asText()).contains("no version 99");
        assertThat(diff("&from=-1").at("/error/message").asText()).contains("from cannot be");
        ask(server, "GET /v1/projects/p/diff", bearer(server)).isRefusal(400, "invalid_argument", "?path=");
    }

    @Test
    void aDiffReadsTheEncodingThatIsNamedAndMarksWhatDoesNotDecode() throws Exception {
        for (byte[] content : List.of(
                "Müller\n".getBytes(ISO_8859_1),
                "Möller\n".getBytes(ISO_8859_1),
                "\uFEFFMöller\n".getBytes(UTF_16LE))) {
            server.send(tools.request("PUT /v1/projects/p/files/names", "").PUT(BodyPublishers.ofByteArray(content)));
        }
        String route = "GET /v1/projects/p/diff?path=names&";

        assertThat(json(tools.send(route + "to=2&encoding=utf-8")).path("hunks").asText())
                .endsWith("-M⟦\\xfc⟧ller\n+M⟦\\xf6⟧ller\n");
        assertThat(json(tools.send(route + "from=1&encoding=windows-1252"))
                        .path("hunks")
                        .asText())
                .endsWith("-Müller\n+\uFEFFMöller\n");
        ask(server, route + "encoding=none", bearer(server)).isRefusal(400, "invalid_argument", "is unknown");
    }

    @Test
    void aNamedCallIsCancelledWhileItsConnectionStaysOpen() throws Exception {
        var request = tools.toolRequest(
                        "code_execute",
                        Map.of("language", "bash", "code", "touch half; echo begun; sleep 600", "project", "stopped"))
                .header(NamedCalls.HEADER, "slow")
                .header("Accept", EventStream.TYPE);
        var events = server.client().send(request.build(), HttpResponse.BodyHandlers.ofLines());
        assertThat(cancel(tools.as("ann"), "slow").path("state").asText()).isEqualTo("unknown");
        assertThat(server.send(request).statusCode()).isEqualTo(409);

        var outcome = cancel(tools, "slow");
        var changes = json(tools.send(
                "GET /v1/projects/stopped/runs/" + outcome.path("run_id").asText()));

        assertThat(outcome.path("state").asText()).isEqualTo("answered");
        assertThat(events.body()).anyMatch(line -> line.contains("\"ended_by\":\"cancel\""));
        assertThat(changes.at("/set_aside/files").findValuesAsText("path")).containsExactly("half");
        assertThat(json(tools.send("GET /v1/runs?project=stopped"))
                        .at("/runs/0/set_aside")
                        .asBoolean())
                .isTrue();
        assertThat(cancel(tools, "slow")).isEqualTo(outcome);
    }

    @Test
    void aCallThatIsCancelledBeforeItArrivesNeverRuns() throws Exception {
        assertThat(cancel(tools, "late").path("state").asText()).isEqualTo("unknown");

        var late = server.send(tools.bashRequest("true").header(NamedCalls.HEADER, "late"));

        assertThat(late.statusCode()).isEqualTo(409);
        assertThat(late.body()).contains("Nothing was run");
        ask(server, "POST /v1/calls/a%20b/cancel", bearer(server)).isRefusal(400, "invalid_argument", "1 to 64");
    }

    @Test
    void aRunsChangesAreCountedWithItsLinksAndFollowAnUndo() throws Exception {
        tools.send("PUT /v1/projects/undone/files/old", "old");
        String run = server.call(
                        "code_execute",
                        Map.of("language", "bash", "code", "mkdir d; mv old d; ln -s d/old link", "project", "undone"))
                .path("run_id")
                .asText();
        tools.call("run_undo", Map.of("project", "undone"));

        var changes = json(tools.send("GET /v1/projects/undone/runs/" + run));

        assertThat(changes.path("undone").asBoolean()).isTrue();
        assertThat(changes.path("committed").findValuesAsText("change"))
                .containsExactly("created", "created", "deleted");
        assertThat(changes.at("/committed/created").asInt()).isEqualTo(2);
        assertThat(changes.at("/committed/files/1/link_target").asText()).isEqualTo("d/old");
    }

    @Test
    void anAccountThatNobodyMadeIsNotFound() throws Exception {
        ask(server, "GET /v1/account", admin.bearer(), "Belljar-Account: tset").isRefusal(404, "not_found", "tset");
        assertThat(ask(server, "GET /v1/account", admin.bearer(), "Belljar-Account: local")
                        .status())
                .isEqualTo(200);
        assertThat(json(tools.send("GET /v1/account")).path("name").asText()).isEqualTo("test");
    }

    @Test
    void aLongDiffIsCutAndSaysSo() throws Exception {
        tools.send("PUT /v1/projects/p/files/long", ("x".repeat(999) + "\n").repeat(1100));
        var diff = json(tools.send("GET /v1/projects/p/diff?path=long"));
        assertThat(diff.path("truncated").asBoolean()).isTrue();
        assertThat(diff.path("hunks").asText().length()).isEqualTo(1 << 20);
    }

    @Test
    void theReceiptCheckFindsARecordThatWasChanged() throws Exception {
        String run = attestedRun("echo $((6 * 7))th; echo > made");
        var check = json(tools.send("GET /v1/runs/" + run + "/check"));
        assertThat(check.path("verified").asBoolean()).as(check.toString()).isTrue();
        try (var store = new Store(server.cli().data())) {
            var _ = store.transaction(
                    handle -> handle.execute("UPDATE runs SET content = REPLACE(content, '42th', '43th')"));
        }
        check = json(tools.send("GET /v1/runs/" + run + "/check"));
        assertThat(check.path("verified").asBoolean()).isFalse();
        assertThat(check.path("differences")).singleElement().asString().contains("stdout differs");

        try (var store = new Store(server.cli().data())) {
            var _ = store.transaction(handle -> handle.execute(
                    "UPDATE runs SET content = json_set(REPLACE(content, '43th', '42th'), '$.closing', 'forged')"
                            + " WHERE id = ?",
                    run));
        }
        check = json(tools.send("GET /v1/runs/" + run + "/check"));
        assertThat(check.path("differences")).singleElement().asString().contains("closing");
    }

    @Test
    void anAbridgedRecordIsNotVerifiedAndSaysWhy() throws Exception {
        var check = json(tools.send("GET /v1/runs/" + attestedRun("seq 100000") + "/check"));
        assertThat(check.path("verified").asBoolean()).isFalse();
        assertThat(check.path("abridged").asBoolean()).isTrue();
        assertThat(check.path("key_id").isTextual()).isTrue();
    }

    @Test
    void manyCallersOfTheDoctorShareOneExamination() throws Exception {
        var request = admin.request("POST /v1/admin/doctor", "").build();
        var reports = Stream.generate(() -> server.client().sendAsync(request, HttpResponse.BodyHandlers.ofString()))
                .limit(4)
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .map(Server::json)
                .distinct()
                .toList();
        assertThat(reports).hasSize(1);
        assertThat(reports.getFirst().at("/backends/0/usable").asBoolean()).isTrue();
        assertThat(reports.getFirst().findValuesAsText("name")).contains("native", "python", "namespaces");
        assertThat(server.run("bash", "echo goes on").path("stdout").asText()).isEqualTo("goes on\n");
    }

    private static JsonNode cancel(Tenant caller, String call) throws Exception {
        return json(caller.send("POST /v1/calls/" + call + "/cancel"));
    }

    private static JsonNode diff(String versions) throws Exception {
        return json(tools.send("GET /v1/projects/p%20q/diff?path=x%2By" + versions));
    }

    private static String attestedRun(String code) throws Exception {
        return server.call("code_execute", Map.of("language", "bash", "code", code, "attest", true))
                .path("run_id")
                .asText();
    }
}
