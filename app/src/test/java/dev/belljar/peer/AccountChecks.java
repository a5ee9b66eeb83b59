package dev.belljar.peer;

import static dev.belljar.peer.Account.cell;
import static dev.belljar.peer.Cluster.together;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.tool.api.ToolNames;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What an account has once, however many replicas serve it. {@link ReplicasTest} runs these. */
abstract class AccountChecks {
    private final Cluster cluster;
    private Account account;

    AccountChecks(Cluster cluster) {
        this.cluster = cluster;
    }

    @BeforeEach
    void newAccount() throws Exception {
        account = cluster.newAccount();
    }

    @Test
    void theRateIsOneAllowanceAndAForwardedCallCountsOnce() throws Exception {
        account.python(account.at(0), "s", "n = 1");
        account.limit("rate", 2);
        var answers = together(6, index -> account.at(1 + index % 2).call(ToolNames.PYTHON, cell("s", "n")));
        assertThat(answers)
                .extracting(Client.Answer::refusal)
                .containsExactlyInAnyOrder("", "", "busy", "busy", "busy", "busy");
        assertThat(account.at(0).get("/v1/projects").headers().firstValue("Retry-After"))
                .isPresent();
    }

    @Test
    void firstCallsThatMeetCountOnceEach() throws Exception {
        var calls = together(3, index -> {
            var arguments = cell("s", "n = " + index);
            return account.approved(
                    arguments,
                    account.at(index).call(ToolNames.PYTHON, arguments).json());
        });
        account.limit("rate", 3);
        assertThat(together(
                        3,
                        index -> account.at(index)
                                .call(ToolNames.PYTHON, calls.get(index))
                                .refusal()))
                .containsOnly("");
        assertThat(account.at(0).get("/v1/projects").refusal()).isEqualTo("busy");
    }

    @Test
    void concurrencyCountsTheRunsOfAllReplicas() throws Exception {
        account.limit("concurrency", 1);
        var run = Map.of("language", "bash", "code", "date +%s%N; sleep 0.3; date +%s%N");
        var spans = together(
                        3,
                        index -> account.at(index)
                                .call(ToolNames.CODE_SANDBOX, run)
                                .ok()
                                .path("stdout")
                                .asText()
                                .lines()
                                .map(Long::valueOf)
                                .toList())
                .stream()
                .sorted(Comparator.comparing(List::getFirst))
                .flatMap(List::stream);
        assertThat(spans).hasSize(6).isSorted();
    }

    @Test
    void versionsAndTheQuotaHoldUnderSimultaneousWrites() throws Exception {
        account.limit("storage", "4KiB");
        var answers = together(
                9,
                index -> account.at(index % 3)
                        .send(
                                "PUT",
                                "/v1/projects/p/files/a",
                                Integer.toString(index).repeat(1000)));
        assertThat(answers)
                .filteredOn(answer -> !answer.refusal().equals("quota_exceeded"))
                .extracting(answer -> answer.ok().path("version").asInt())
                .containsExactlyInAnyOrder(1, 2, 3, 4);
    }

    @Test
    void anApprovalAndAnIdempotencyKeyAreEachUsedOnce() throws Exception {
        Map<String, Object> append = Map.of("command", "echo x >>log");
        var approved = account.approved(
                append, account.at(0).call(ToolNames.SHELL, append).json());
        assertThat(together(
                        3,
                        index -> account.at(index)
                                .call(ToolNames.SHELL, approved)
                                .refusal()))
                .containsExactlyInAnyOrder("", "confirmation_required", "confirmation_required");

        var again = Map.of("language", "bash", "code", "echo y >>log");
        var runs = together(
                3,
                index -> account.at(index)
                        .with("Idempotency-Key", "k")
                        .call(ToolNames.CODE_EXECUTE, again)
                        .ok()
                        .required("run_id"));
        assertThat(runs).containsOnly(runs.getFirst());
        assertThat(account.anywhere().get("/v1/projects/default/files/log").text())
                .isEqualTo("x\ny\n");
    }

    @Test
    void aRevokedKeyFailsEverywhereAndItsForwardedCallIsKilled() throws Exception {
        account.python(account.at(0), "s", "n = 1");
        var other = new Account(cluster, account.name);
        try (var _ = account.at(1).startPython(cell("s", SessionChecks.ENDLESS))) {
            cluster.admin()
                    .post("/v1/admin/keys/" + account.keyId + "/revoke", Map.of())
                    .ok();
            for (int replica = 0; replica < 3; replica++) {
                assertThat(account.at(replica).get("/v1/projects").status()).isEqualTo(401);
            }
            assertThat(other.python(other.at(2), "s", "n").path("result").asText())
                    .isEqualTo("1");
        }
        SessionChecks.assertTheEndlessCallWasCancelled(other);
    }

    @Test
    void onlyOneReplicaMakesTheFirstAdminKeyAndNoneLogsTheSecret() throws Exception {
        assertThat(cluster.adminKeys()).hasSize(1);
        for (int replica = 0; replica < 3; replica++) {
            assertThat(cluster.replica(replica).logged("replica")).hasSize(1);
            assertThat(cluster.replica(replica).log()).doesNotContain(Cluster.SECRET);
        }
    }
}
