package dev.belljar.peer;

import static dev.belljar.peer.Account.cell;
import static dev.belljar.peer.Cluster.together;
import static dev.belljar.tool.api.ToolNames.PYTHON;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.testing.Await;
import dev.belljar.tool.api.ToolNames;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Python sessions, called through replicas that do not have them. {@link ReplicasTest} runs these. */
abstract class SessionChecks {
    static final String ENDLESS = "n = 'changed'\nprint('begun', flush=True)\nwhile True: __import__('time').sleep(1)";

    private final Cluster cluster;
    private Account account;

    SessionChecks(Cluster cluster) {
        this.cluster = cluster;
    }

    @BeforeEach
    void newAccount() throws Exception {
        account = cluster.newAccount();
    }

    @Test
    void stateTrustAndCommandsFollowTheCallerThroughTheProxy() throws Exception {
        var own = account.python(account.at(0), "s", "n = 0");
        for (int count = 1; count <= 6; count++) {
            var reply = trusted(account.anywhere(), "n += 1\nn");
            assertThat(reply.path("result").asInt()).isEqualTo(count);
            assertThat(reply.path("state").asText()).isEqualTo("kept");
        }
        var forwarded = trusted(account.at(1), "1 / 0");
        assertThat(forwarded.fieldNames()).toIterable().containsExactlyElementsOf(own::fieldNames);
        assertThat(forwarded.at("/error/type").asText()).isEqualTo("ZeroDivisionError");
        assertThat(trusted(account.at(2), "%vars").path("text").asText()).contains("n: int = 6");
        var backwards = account.at(1).call(PYTHON, Map.of("session_id", "s", "code", "n", "mode", "restricted"));
        assertThat(backwards.refusal()).isEqualTo("invalid_argument");

        trusted(account.at(1), "%close");
        assertThat(account.at(0).call(PYTHON, cell("s", "1")).refusal()).isEqualTo("confirmation_required");
        assertLost(account.python(account.at(2), "s", "1"), "%close");
    }

    @Test
    void simultaneousFirstCallsMeetInOneSession() throws Exception {
        var calls = together(3, index -> {
            var arguments = cell("s", "n = globals().get('n', 0) + 1  # " + index);
            return account.approved(
                    arguments, account.at(index).call(PYTHON, arguments).json());
        });
        var counts = together(
                3,
                index -> account.at(index)
                        .call(PYTHON, calls.get(index))
                        .ok()
                        .path("result")
                        .asInt());
        assertThat(counts).containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    void outputIsStreamedAndADisconnectCancels() throws Exception {
        account.python(account.at(0), "s", "n = 1");
        account.at(1).startPython(cell("s", ENDLESS)).close();
        assertThat(trusted(account.at(2), "n").path("result").asText()).isEqualTo("1");
        assertTheEndlessCallWasCancelled(account);
    }

    @Test
    void longOutputAndFilesComeBack() throws Exception {
        account.python(account.at(0), "s", "import sys");
        var reply = trusted(account.at(1), "open('a.txt', 'w').write('é')\nprint('é' * 600_000)");
        assertThat(reply.path("stdout").asText()).isEqualTo("é".repeat(1 << 19));
        assertThat(reply.path("stdout_truncated").asBoolean()).isTrue();
        assertThat(reply.at("/files/0/change").asText()).isEqualTo("created");
        assertThat(account.at(2).get("/v1/projects/default/files/a.txt").text()).isEqualTo("é");
    }

    @Test
    void anIdempotencyKeyRunsACellOnceWhereverItIsSent() throws Exception {
        account.python(account.at(0), "s", "n = 0");
        var answers = together(
                3, index -> account.at(index).with("Idempotency-Key", "k").call(PYTHON, cell("s", "n += 1\nn")));
        assertThat(answers)
                .extracting(answer -> answer.ok().path("result").asInt())
                .containsOnly(1);
        assertThat(answers)
                .filteredOn(answer ->
                        answer.headers().firstValue("Idempotent-Replayed").isPresent())
                .hasSize(2);
        assertThat(trusted(account.at(1), "n").path("result").asInt()).isEqualTo(1);
    }

    @Test
    void aCallWithAnIdempotencyKeyOutlivesItsClient() throws Exception {
        account.python(account.at(0), "s", "import time; n = 0");
        var slow = cell("s", "time.sleep(1); n += 1\nn");
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var first = threads.submit(
                    () -> account.at(1).with("Idempotency-Key", "k").call(PYTHON, slow));
            Await.until(
                    "it runs",
                    () -> first.isDone()
                            || sessions(account.at(0)).getFirst().path("busy").asBoolean());
            first.cancel(true);
        }
        var retried = account.at(2).with("Idempotency-Key", "k").call(PYTHON, slow);
        assertThat(retried.ok().path("result").asInt()).isOne();
        assertThat(retried.headers().firstValue("Idempotent-Replayed")).hasValue("true");
    }

    @Test
    void aForwardedResponseHasTheOwnersHeadersOnce() throws Exception {
        account.python(account.at(0), "s", "n = 1");
        var own = account.at(0).call(PYTHON, cell("s", "n")).headers();
        var forwarded = account.at(1).call(PYTHON, cell("s", "n")).headers();
        assertThat(forwarded.map())
                .containsOnlyKeys(own.map().keySet())
                .allSatisfy((_, values) -> assertThat(values).hasSize(1));
        assertThat(forwarded.firstValue("Content-Type")).isEqualTo(own.firstValue("Content-Type"));
    }

    @Test
    void anyReplicaListsCountsAndClosesThemAll() throws Exception {
        for (int index = 0; index < Cluster.MAX_SESSIONS; index++) {
            account.python(account.at(index % 3), "s" + index, "n = 1");
        }
        assertThat(sessions(account.at(1)))
                .extracting(session -> session.path("session_id").asText())
                .containsExactly("s0", "s1", "s2", "s3");
        assertThat(sessions(account.at(1).with("Belljar-User", "other"))).isEmpty();
        assertThat(account.confirmed(account.at(1), cell("more", "1")).refusal())
                .isEqualTo("busy");

        try (var events = account.at(2).startPython(cell("s0", ENDLESS))) {
            account.at(1).post("/v1/sessions/s0/close", Map.of()).ok();
            assertThat(Client.next("result", events).path("ended_by").asText()).isEqualTo("cancel");
        }
        assertThat(account.at(1).post("/v1/sessions/s0/close", Map.of()).refusal())
                .isEqualTo("not_found");
        assertLost(account.python(account.at(1), "s0", "1"), "it was closed");
    }

    @Test
    void erasingAProjectOrAUserEndsItsSessionsElsewhere() throws Exception {
        account.python(account.at(0), "s", "open('secret', 'w').write('x')");
        account.at(1).post("/v1/projects/default/erase", Map.of()).ok();
        assertLost(account.python(account.at(2), "s", "1"), "erased");
        assertThat(account.at(0).call(ToolNames.FILE_LIST, Map.of()).ok().path("files"))
                .isEmpty();

        var user = account.at(0).with("Belljar-User", "ann");
        account.python(user, "s", "secret = 1");
        account.at(1).post("/v1/users/ann/erase", Map.of()).ok();
        assertThat(sessions(user)).isEmpty();
        assertThat(account.python(user, "s", "secret").at("/error/type").asText())
                .isEqualTo("NameError");
        assertThat(sessions(account.at(1)))
                .extracting(session -> session.path("user").textValue())
                .containsExactlyInAnyOrder("ann", null);
    }

    static void assertLost(JsonNode reply, String why) {
        assertThat(reply.path("state").asText()).isEqualTo("lost");
        assertThat(reply.path("warnings").toString()).contains(why);
    }

    /** And not left to its timeout, which rolls back too. */
    static void assertTheEndlessCallWasCancelled(Account account) throws Exception {
        Await.until(
                "its run is recorded as cancelled",
                () -> account.at(0)
                        .get("/v1/runs")
                        .ok()
                        .findValuesAsText("ended_by")
                        .contains("cancel"));
    }

    static List<JsonNode> sessions(Client client) throws Exception {
        return client.get("/v1/sessions")
                .ok()
                .required("sessions")
                .valueStream()
                .toList();
    }

    private static JsonNode trusted(Client client, String code) throws Exception {
        return client.call(PYTHON, cell("s", code)).ok();
    }
}
