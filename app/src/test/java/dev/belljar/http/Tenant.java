package dev.belljar.http;

import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.Map;

/** The holder of one key. Its user is empty when it sends no Belljar-User. */
record Tenant(Server server, String key, String user) {
    static Tenant of(Server server, String account, Scope scope) {
        return new Tenant(server, server.newKey(account, scope), "");
    }

    Tenant as(String other) {
        return new Tenant(server, key, other);
    }

    String bearer() {
        return "Authorization: Bearer " + key;
    }

    /** @param route a method, a space and a path */
    HttpRequest.Builder request(String route, String body) {
        String[] parts = route.split(" ", 2);
        var request = HttpRequest.newBuilder(server.uri(parts[1]))
                .header("Authorization", "Bearer " + key)
                .method(parts[0], body.isEmpty() ? BodyPublishers.noBody() : BodyPublishers.ofString(body));
        return user.isEmpty() ? request : request.header("Belljar-User", user);
    }

    HttpResponse<String> send(String route) throws IOException, InterruptedException {
        return send(route, "");
    }

    HttpResponse<String> send(String route, String body) throws IOException, InterruptedException {
        return server.send(request(route, body));
    }

    HttpRequest.Builder toolRequest(String tool, Map<String, ?> arguments) {
        return request(
                "POST /v1/tools/" + tool, Json.MAPPER.valueToTree(arguments).toString());
    }

    HttpResponse<String> call(String tool, Map<String, ?> arguments) throws IOException, InterruptedException {
        return server.send(toolRequest(tool, arguments));
    }

    HttpRequest.Builder bashRequest(String code) {
        return toolRequest("iliad_code_sandbox", Map.of("language", "bash", "code", code, "timeout", 600));
    }

    HttpResponse<String> bash(String code) throws IOException, InterruptedException {
        return server.send(bashRequest(code));
    }
}
