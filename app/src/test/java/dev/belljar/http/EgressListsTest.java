package dev.belljar.http;

import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.belljar.account.Scope;
import dev.belljar.testing.Server;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EgressListsTest {
    @Test
    void anAccountsOwnListHoldsFromItsNextCallAndNeverOpensTheServer() throws Exception {
        var web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.start();
        try (var server = Server.start("--egress", "none", "--pool", "0")) {
            String api = "127.0.0.1:" + web.getAddress().getPort();
            String own = "127.0.0.1:" + server.port();
            var admin = Tenant.of(server, "operator", Scope.ADMIN);
            var acme = Tenant.of(server, "acme", Scope.TOOLS);

            var set = json(
                    admin.send("PATCH /v1/admin/accounts/acme", "{\"egress\": [\"" + api + "\", \"" + own + "\"]}"));

            assertThat(set.get("egress")).extracting(JsonNode::asText).containsExactly(api, own);
            assertThat(acme.send("GET /v1/tools").body()).contains(api);
            assertThat(fetch(acme, api).get("stdout").asText()).isEqualTo("404\n");
            assertThat(fetch(acme, own).get("warnings").toString()).contains("Belljar's own port");
            assertThat(fetch(Tenant.of(server, "other", Scope.TOOLS), api)
                            .get("stdout")
                            .asText())
                    .isEqualTo("no proxy\n");

            var refused = admin.send("PATCH /v1/admin/accounts/acme", "{\"rate\": 1, \"egress\": [\"*\"]}");
            assertThat(refused.statusCode()).isEqualTo(400);
            assertThat(server.cli()
                            .run("accounts", "set", "acme", "egress=a.example.com")
                            .stdout())
                    .contains("a.example.com");
            assertThat(fetch(acme, api).get("stdout").asText()).isEqualTo("403\n");
            assertThat(json(admin.send("PATCH /v1/admin/accounts/acme", "{\"egress\": null}"))
                            .get("egress")
                            .isNull())
                    .isTrue();
        } finally {
            web.stop(0);
        }
    }

    private static JsonNode fetch(Tenant tenant, String address) throws Exception {
        return json(tenant.call("iliad_code_sandbox", Map.of("language", "python", "code", """
            import http.client, os
            if "http_proxy" not in os.environ:
                exit(print("no proxy"))
            proxy = http.client.HTTPConnection(os.environ["http_proxy"].removeprefix("http://"))
            proxy.request("GET", "http://%s/healthz")
            print(proxy.getresponse().status)
            """.formatted(address))));
    }
}
