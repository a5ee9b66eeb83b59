package dev.belljar.http;

import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Scope;
import dev.belljar.testing.Server;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * One of each thing that a caller can own: files with versions, a project, a session, runs, a receipt, a waiting and
 * a granted approval, and replies kept for a retry.
 *
 * @param marks texts that only a reply about these things can contain
 */
record Estate(Holder owner, String secret, String runId, String approvalId, String grantedId, List<String> marks) {
    static final String FILE = "/v1/projects/default/files/lib.py";
    static final String RETRIED_CODE = "echo $RANDOM";

    /** An account's keys, as used for one of its users or for none. */
    record Holder(String account, Tenant tools, Tenant approver) {
        private static final Pattern APPROVAL = Pattern.compile("approval_id\\\\?\":\\\\?\"([^\"\\\\]+)");

        interface Call {
            HttpRequest.Builder with(String moreArguments);
        }

        static Holder ofNewAccount(Server server) {
            String account = "account-" + UUID.randomUUID();
            return new Holder(
                    account, Tenant.of(server, account, Scope.TOOLS), Tenant.of(server, account, Scope.APPROVE));
        }

        Holder as(String user) {
            return new Holder(account, tools.as(user), approver.as(user));
        }

        /** Approves its own call if that is asked for, so that the call is really made. */
        HttpResponse<String> confirmed(Call call) throws Exception {
            var response = tools.server().send(call.with(""));
            var asked = APPROVAL.matcher(response.body());
            if (!response.body().contains("confirmation_required") || !asked.find()) {
                return response;
            }
            ok(approver.send("POST /v1/approvals/" + asked.group(1) + "/approve"));
            return tools.server().send(call.with(", \"approval_id\": \"" + asked.group(1) + "\""));
        }
    }

    static Estate of(Holder owner) throws Exception {
        var tools = owner.tools();
        var server = tools.server();
        String secret = "s" + UUID.randomUUID().toString().replace("-", "");
        ok(tools.send("PUT " + FILE, "old = '" + secret + "'"));
        ok(server.send(
                tools.request("PUT /v1/projects/default/files/retried", "same").header("Idempotency-Key", "put")));
        ok(tools.send("PUT /v1/projects/" + secret + "/files/" + secret, secret));
        ok(owner.confirmed(more ->
                tools.request("POST /v1/tools/execute_python", "{\"code\": \"kept = '" + secret + "'\"" + more + "}")));
        var run = json(ok(server.send(tools.toolRequest(
                        "code_execute",
                        Map.of(
                                "language",
                                "bash",
                                "attest",
                                true,
                                "code",
                                "echo 'def " + secret + "(): pass' | tee lib.py " + secret))
                .header(NamedCalls.HEADER, "named"))));
        ok(server.send(tools.bashRequest(RETRIED_CODE).header("Idempotency-Key", "call")));
        var waiting = json(tools.call("execute_shell_command", Map.of("command", "echo " + secret)));
        String granted = json(tools.call("execute_shell_command", Map.of("command", "true")))
                .requiredAt("/error/approval_id")
                .asText();
        ok(owner.approver().send("POST /v1/approvals/" + granted + "/approve"));
        String runId = run.required("run_id").asText();
        String approvalId = waiting.requiredAt("/error/approval_id").asText();
        var marks = List.of(
                secret,
                runId,
                approvalId,
                granted,
                run.requiredAt("/attestation/signatures/0/sig").asText(),
                run.requiredAt("/files/0/sha256").asText(),
                json(tools.send("GET /v1/sessions"))
                        .requiredAt("/sessions/0/created_at")
                        .asText());
        return new Estate(owner, secret, runId, approvalId, granted, marks);
    }

    /** Fills in the names by which a request would aim at these things. */
    String aim(String template) {
        return template.replace("{project}", "default")
                .replace("{path}", "lib.py")
                .replace("{file}", "main.js")
                .replace("{session_id}", "default")
                .replace("{user}", "ann")
                .replace("{account}", owner.account())
                .replace("{call_id}", "named")
                .replace("{sandbox_id}", "i0")
                .replace("{run_id}", runId)
                .replace("{approval_id}", approvalId)
                .replace("{granted_id}", grantedId);
    }

    /** All that its owner sees of it. */
    String state() throws Exception {
        var tools = owner.tools();
        var seen = new ArrayList<String>();
        for (String path : List.of(FILE, "/v1/projects", "/v1/runs", "/v1/attestations/" + runId)) {
            seen.add(tools.send("GET " + path).body());
        }
        seen.add(tools.call("file_versions", Map.of("path", "lib.py")).body());
        // Not the whole lists, which for an account have its users' too.
        json(tools.send("GET /v1/sessions"))
                .path("sessions")
                .valueStream()
                .filter(session -> session.path("user").asText("").equals(tools.user()))
                .forEach(session -> seen.add(session.toString()));
        seen.add("waiting: " + owner.approver().send("GET /v1/approvals").body().contains(approvalId));
        return String.join("\n", seen);
    }

    private static HttpResponse<String> ok(HttpResponse<String> response) {
        assertThat(response.statusCode()).as(response.body()).isBetween(200, 201);
        return response;
    }
}
