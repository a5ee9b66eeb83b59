package dev.belljar.peer;

import static dev.belljar.peer.Account.cell;
import static dev.belljar.peer.SessionChecks.assertLost;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.testing.Await;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What fails how, on one real cluster, which the nested checks use too. */
@Tag("cluster")
class ReplicasTest {
    private static final String FILES = "/v1/projects/default/files/";

    private static Cluster cluster;

    @BeforeAll
    static void start() throws Exception {
        cluster = new Cluster();
        cluster.start();
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.close();
    }

    @BeforeEach
    void allAreUp() throws Exception {
        cluster.replaceTheDead();
    }

    @Nested
    class Sessions extends SessionChecks {
        Sessions() {
            super(cluster);
        }
    }

    @Nested
    class Sandboxes extends SandboxChecks {
        Sandboxes() {
            super(cluster);
        }
    }

    @Nested
    class Mcp extends McpChecks {
        Mcp() {
            super(cluster);
        }
    }

    @Nested
    class Accounts extends AccountChecks {
        Accounts() {
            super(cluster);
        }
    }

    @Test
    void killingAReplicaUnderLoadLosesOnlyItsSessions() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "idle", "n = 1");
        account.python(account.at(0), "busy", "n = 1");
        account.python(account.at(1), "other", "n = 1");
        var load = new Load(account.anywhere());
        var enough = new AtomicInteger(Integer.MAX_VALUE);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor();
                var toVictim = account.at(1).startPython(cell("busy", SessionChecks.ENDLESS));
                var _ = account.at(0).startPython(cell("other", SessionChecks.ENDLESS))) {
            var running = threads.submit(() -> {
                load.runUntil(() -> load.acknowledged.size() >= enough.get());
                return load;
            });
            Await.until("all replicas are under load", () -> load.acknowledged.size() >= 18);
            cluster.replica(0).process().destroyForcibly().waitFor();
            long killed = System.nanoTime();
            enough.set(load.acknowledged.size() + 18);

            assertThat(Client.next("error", toVictim).at("/error/retryable").asBoolean())
                    .isTrue();
            report("kill -9, until a call under way is refused", killed);
            assertLost(account.python(account.anywhere(), "idle", "1"), "replica");
            report("kill -9, until a new call has run and says lost", killed);
            assertLost(account.python(account.anywhere(), "busy", "1"), "replica");
            assertKept(account.python(account.anywhere(), "other", "n"));
            running.get();
        }
        assertNothingIsMissing(account, load.acknowledged);
    }

    @Test
    void aFrozenReplicaLosesItsSessionAndCommitsNothing() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "s", "import time");
        account.python(account.at(0), "untouched", "n = 1");
        String late = "print(flush=True)\ntime.sleep(8)\nopen('late', 'w').write('x')";
        try (var events = account.at(0).startPython(cell("s", late))) {
            cluster.signal(0, "STOP");
            long frozen = System.nanoTime();
            try {
                assertLost(account.python(account.at(1), "s", "n = 1"), "replica");
                report("frozen, until a new call has run and says lost", frozen);
            } finally {
                cluster.signal(0, "CONT");
            }
            var stale = Client.next("result", events);
            assertLost(stale, "cut off");
            assertThat(stale.path("files")).isEmpty();
        }
        assertThat(account.at(2).get(FILES + "late").status()).isEqualTo(404);
        assertKept(account.python(account.at(0), "s", "n"));
        assertLost(account.python(account.at(0), "untouched", "1"), "replica");
    }

    @Test
    void aPartitionBetweenReplicasEndsTheCallsAcrossItAndCostsNoSession() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "busy", "n = 1");
        account.python(account.at(0), "idle", "n = 1");
        try (var events = account.at(1).startPython(cell("busy", SessionChecks.ENDLESS));
                var _ = cluster.network.lose(0, Network.address(1));
                var _ = cluster.network.lose(1, Network.address(0))) {
            long cut = System.nanoTime();
            var refused = Cluster.together(4, index -> switch (index) {
                case 0 -> account.at(1).call(ToolNames.PYTHON, cell("idle", "n = 2"));
                case 1 -> account.at(1).get("/v1/sessions");
                case 2 -> account.at(1).post("/v1/sessions/idle/close", Map.of());
                default -> account.at(1).post("/v1/projects/default/erase", Map.of());
            });
            report("a partition, until a new call across it is refused", cut);
            assertThat(refused)
                    .allSatisfy(ReplicasTest::assertRetryable)
                    .allMatch(answer -> answer.text().contains("Nothing was run"));
            assertKept(account.python(account.at(2), "idle", "n"));
            account.python(account.at(1), "own", "1");

            assertThat(Client.next("error", events).at("/error/retryable").asBoolean())
                    .isTrue();
            report("a partition, until a call under way is refused", cut);
            assertKept(account.python(account.at(2), "busy", "n"));
            SessionChecks.assertTheEndlessCallWasCancelled(account);
        }
        assertKept(account.python(account.at(1), "idle", "n"));
    }

    @Test
    void aReplicaCutOffFromTheDatabaseLosesItsSessionAndCommitsNothing() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "s", "import time");
        account.python(account.at(1), "other", "n = 1");
        String late = "print(flush=True)\ntime.sleep(2)\nopen('late', 'w').write('x')";
        try (var events = account.at(0).startPython(cell("s", late))) {
            try (var _ = cluster.network.lose(0, Network.DATABASE)) {
                long cut = System.nanoTime();
                var answers = Cluster.together(2, index -> {
                    var answer = index == 0
                            ? account.at(0).get("/v1/projects")
                            : account.at(1).call(ToolNames.PYTHON, cell("s", "1"));
                    report("no database, until replica " + index + " answers", cut);
                    return answer;
                });
                assertRetryable(answers.getFirst());
                account.at(0).get("/healthz?only=process").ok();
                Await.until("the session is begun anew", () -> {
                    var answer = account.confirmed(account.at(1), cell("s", "n = 1"));
                    if (answer.status() == 200) {
                        assertLost(answer.json(), "replica");
                    } else {
                        assertRetryable(answer);
                    }
                    return answer.status() == 200;
                });
                report("no database, until a new call has run and says lost", cut);
                assertKept(account.python(account.at(2), "other", "n"));
            }
            long healed = System.nanoTime();
            assertThat(Client.next("result", events).path("files")).isEmpty();
            cluster.awaitHealth();
            report("the database is within reach, until all are healthy", healed);
        }
        assertThat(account.at(2).get(FILES + "late").status()).isEqualTo(404);
        Await.until(
                "it is a replica again", () -> account.at(0).get("/v1/sessions").status() == 200);
        assertKept(account.python(account.at(0), "s", "n"));
    }

    @Test
    void aDrainingReplicaFinishesForwardedCallsAndGivesUpItsSessions() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "idle", "n = 1");
        account.python(account.at(0), "unasked", "n = 1");
        account.python(account.at(0), "busy", "import time");
        String slow = "print(flush=True)\ntime.sleep(2)\nopen('done', 'w').write('x')";
        try (var events = account.at(1).startPython(cell("busy", slow))) {
            cluster.signal(0, "TERM");
            long signalled = System.nanoTime();
            Await.until(
                    "it drains", () -> !cluster.replica(0).logged("draining").isEmpty());
            assertLost(account.python(account.at(2), "idle", "1"), "replica");
            report("SIGTERM, until a new call has run and says lost", signalled);
            assertThat(Client.next("result", events).at("/files/0/path").asText())
                    .isEqualTo("done");
        }
        assertThat(cluster.replica(0).process().waitFor()).isZero();
        assertLost(account.python(account.at(1), "unasked", "1"), "replica");
    }

    @Test
    void whileTheDatabaseIsDownCallsAreRetryableAndSessionsSurvive() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "s", "n = 1");
        cluster.postgres.stop();
        try {
            for (int replica = 0; replica < 3; replica++) {
                var client = account.at(replica);
                assertRetryable(client.call(ToolNames.PYTHON, cell("s", "n = 2")));
                assertRetryable(client.send("PUT", FILES + "a", "refused"));
                Await.until(
                        "/healthz tells", () -> client.get("/healthz").text().contains("database"));
                assertRetryable(client.get("/healthz"));
                client.get("/healthz?only=sandbox").ok();
                client.get("/healthz?only=process").ok();
            }
        } finally {
            cluster.postgres.start();
        }
        long back = System.nanoTime();
        cluster.awaitHealth();
        report("PostgreSQL is back, until all are healthy", back);
        for (int replica = 0; replica < 3; replica++) {
            assertKept(account.python(account.at(replica), "s", "n"));
        }
        assertThat(account.anywhere()
                        .send("PUT", FILES + "a", "kept")
                        .ok()
                        .path("version")
                        .asInt())
                .isOne();
    }

    @Test
    void whileTheBucketIsDownCallsThatNeedItAreRetryable() throws Exception {
        var account = cluster.newAccount();
        account.python(account.at(0), "s", "n = 1");
        account.at(1).send("PUT", FILES + "old", "old " + account.name).ok();
        var write = Map.of("language", "bash", "code", "echo $RANDOM >new", "input_files", List.of(), "attest", true);
        cluster.s3.stop();
        try {
            var refused = Cluster.together(4, index -> switch (index) {
                case 0 -> account.at(2).get(FILES + "old");
                case 1 -> account.anywhere().send("PUT", FILES + "new", "new " + account.name);
                case 2 -> account.anywhere().call(ToolNames.CODE_EXECUTE, write);
                default -> account.at(1).call(ToolNames.PYTHON, cell("s", "n = 2"));
            });
            refused.forEach(ReplicasTest::assertRetryable);
            Await.until("/healthz tells", () -> account.at(0).get("/healthz").status() == 503);
            account.anywhere()
                    .call(ToolNames.CODE_SANDBOX, Map.of("language", "bash", "code", "true"))
                    .ok();
        } finally {
            cluster.s3.start();
        }
        long back = System.nanoTime();
        cluster.awaitHealth();
        report("S3 is back, until all are healthy", back);
        assertThat(account.at(2).get(FILES + "old").text()).isEqualTo("old " + account.name);
        assertThat(account.anywhere().get("/v1/attestations").ok().path("attestations"))
                .isEmpty();
        assertThat(account.anywhere()
                        .call(ToolNames.CODE_EXECUTE, write)
                        .ok()
                        .at("/files/0/version")
                        .asInt())
                .isOne();
        assertKept(account.python(account.at(1), "s", "n"));
    }

    /** For docs/cluster.md. No test depends on these times. */
    private static void report(String what, long since) {
        System.out.printf("%s: %.2f s%n", what, (System.nanoTime() - since) / 1e9);
    }

    private static void assertRetryable(Client.Answer answer) {
        assertThat(answer.status()).as(answer.text()).isEqualTo(503);
        assertThat(answer.json().at("/error/retryable").asBoolean()).isTrue();
        assertThat(answer.headers().firstValue("Retry-After")).isPresent();
    }

    /** The session's {@code n} is still 1. */
    private static void assertKept(JsonNode reply) {
        assertThat(reply.path("state").asText()).isEqualTo("kept");
        assertThat(reply.path("result").asText()).isEqualTo("1");
    }

    private static void assertNothingIsMissing(Account account, Map<String, JsonNode> acknowledged) throws Exception {
        var client = account.at(2);
        assertThat(client.call(ToolNames.FILE_LIST, Map.of()).ok().path("files"))
                .hasSameSizeAs(acknowledged.keySet())
                .allMatch(file -> file.path("version").asInt() == 1);
        for (String file : acknowledged.keySet()) {
            assertThat(client.get(FILES + file).text()).isEqualTo(file);
        }
        var chain = client.get("/v1/attestations?limit=1000");
        assertThat(chain.ok().path("attestations"))
                .containsExactlyInAnyOrderElementsOf(acknowledged.values().stream()
                        .map(result -> result.required("attestation"))
                        .toList());
        var scratch = cluster.cli.scratch();
        Files.writeString(scratch.resolve("chain.json"), chain.text());
        Files.writeString(
                scratch.resolve("keys.json"),
                client.get("/.well-known/jwks.json").text());
        var verdict = cluster.cli.run("verify-chain", "chain.json", "--key", "keys.json", "--account", account.name);
        assertThat(verdict.exitCode()).as("%s", verdict).isZero();
    }
}
