package dev.belljar.peer;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolNames;
import java.util.HashMap;
import java.util.Map;

/** A new account of the cluster, and the person who approves its calls. */
final class Account {
    final String name;
    final String keyId;

    private final Cluster cluster;
    private final String key;
    private final String approvingKey;

    Account(Cluster cluster, String name) throws Exception {
        this.cluster = cluster;
        this.name = name;
        var made = newKey("tools");
        this.key = made.required("key").asText();
        this.keyId = made.required("id").asText();
        this.approvingKey = newKey("approve").required("key").asText();
    }

    /** Through the proxy. */
    Client anywhere() {
        return new Client(cluster.client, cluster.proxyPort(), key);
    }

    Client at(int replica) {
        return new Client(cluster.client, cluster.port(replica), key);
    }

    void limit(String limit, Object value) throws Exception {
        var _ = cluster.admin()
                .send(
                        "PATCH",
                        "/v1/admin/accounts/" + name,
                        Json.object().putPOJO(limit, value).toString())
                .ok();
    }

    /** The arguments of a call in full mode. */
    static Map<String, Object> cell(String session, String code) {
        return Map.of("session_id", session, "code", code, "mode", "full", "timeout", 60);
    }

    /** A call that must be answered. If the session is new, it is approved with all its later calls. */
    JsonNode python(Client client, String session, String code) throws Exception {
        return confirmed(client, cell(session, code)).ok();
    }

    Client.Answer confirmed(Client client, Map<String, Object> arguments) throws Exception {
        var answer = client.call(ToolNames.PYTHON, arguments);
        return answer.refusal().equals("confirmation_required")
                ? client.call(ToolNames.PYTHON, approved(arguments, answer.json()))
                : answer;
    }

    /** The arguments with which to repeat a call that was refused so. */
    Map<String, Object> approved(Map<String, Object> arguments, JsonNode refusal) throws Exception {
        String id = refusal.requiredAt("/error/approval_id").asText();
        var _ = new Client(cluster.client, cluster.port(2), approvingKey)
                .post("/v1/approvals/" + id + "/approve", Map.of("session", true))
                .ok();
        var repeated = new HashMap<>(arguments);
        repeated.put("approval_id", id);
        return repeated;
    }

    private JsonNode newKey(String scope) throws Exception {
        return cluster.admin()
                .post("/v1/admin/keys", Map.of("account", name, "scope", scope))
                .ok();
    }
}
