package dev.belljar.account;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import java.util.Map;

/**
 * An account, as its operator sees it.
 *
 * @param keys how many have not been revoked
 * @param limits those in force; one that is missing does not limit
 * @param overrides those of them that are the account's own
 */
public record AccountInfo(
        String name,
        int keys,
        long storedBytes,
        Map<Limit, Long> limits,
        Map<Limit, Long> overrides,
        EgressList egress) {
    public ObjectNode toJson() {
        var json = Json.object().put("name", name).put("keys", keys).put("stored_bytes", storedBytes);
        for (var limit : Limit.values()) {
            json.withObject("/limits").put(limit.wireName(), limits.get(limit));
            json.withObject("/overrides").put(limit.wireName(), overrides.get(limit));
        }
        json.putNull(EgressList.NAME);
        egress.hosts().ifPresent(hosts -> {
            var list = json.putArray(EgressList.NAME);
            hosts.forEach(host -> list.add(host.toString()));
        });
        return json;
    }
}
