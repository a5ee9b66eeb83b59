package dev.belljar.attest;

import static dev.belljar.attest.Notary.ACME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.attest.verify.Format;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.testing.OnEveryStorage;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each account's chain, as it is stored. */
class ChainTest extends OnEveryStorage {
    private static final Caller ANN = new Caller("acme", Optional.of("ann@example.com"));
    private static final Caller BOB = new Caller("acme", Optional.of("bob"));

    @Test
    void manyWritersAndRotationsMakeOneChain() throws Exception {
        try (var one = new Notary(data);
                var other = new Notary(data);
                var threads = Executors.newFixedThreadPool(8)) {
            one.store.open();
            var started = new ArrayList<Future<Envelope>>();
            for (int count = 0; count < 40; count++) {
                var notary = count % 2 == 0 ? one : other;
                boolean rotate = count % 10 == 9;
                started.add(threads.submit(() -> {
                    if (rotate) {
                        notary.receipts.rotate();
                    }
                    return notary.append(ACME);
                }));
            }
            var chain = new ArrayList<Envelope>();
            for (var each : started) {
                chain.add(each.get());
            }
            chain.sort(Comparator.comparingLong(ChainTest::index));
            String previous = null;
            for (int index = 0; index < chain.size(); index++) {
                var link = Notary.payload(chain.get(index)).at("/predicate/chain");
                assertThat(link.get("index").asInt()).isEqualTo(index);
                assertThat(link.get("previous").textValue()).isEqualTo(previous);
                previous = Format.sha256(
                        Base64.getDecoder().decode(chain.get(index).payload()));
            }
            assertThat(one.problems()).isEmpty();
        }
    }

    @Test
    void aTransactionThatFailsLeavesNoGapAndNoUnpublishedKey() {
        try (var notary = new Notary(data)) {
            assertThatThrownBy(() -> notary.store.transaction(handle -> {
                        notary.receipts.append(handle, ACME, Notary.evidence(List.of()));
                        throw new IllegalStateException("the commit failed");
                    }))
                    .hasMessage("the commit failed");
            assertThat(index(notary.append(ACME))).isZero();
            assertThat(notary.problems()).isEmpty();
        }
    }

    @Test
    void aUserSeesOnlyItsOwnAndAnotherAccountNone() {
        try (var notary = new Notary(data)) {
            var anns = notary.append(ANN);
            notary.append(BOB);
            notary.append(ACME);
            notary.append(ANN);
            String run = Notary.payload(anns).at("/predicate/run_id").asText();

            assertThat(indexes(notary.receipts.page(ANN, 0, 10))).containsExactly(0L, 3L);
            assertThat(indexes(notary.receipts.page(ACME, 0, 10))).containsExactly(0L, 1L, 2L, 3L);
            assertThat(notary.receipts.find(ANN, run)).contains(anns);
            assertThat(notary.receipts.find(ACME, run)).contains(anns);
            assertThat(notary.receipts.find(BOB, run)).isEmpty();
            for (var stranger : List.of(new Caller("other", Optional.empty()), new Caller("other", ANN.user()))) {
                assertThat(notary.receipts.find(stranger, run)).isEmpty();
                assertThat(notary.receipts.page(stranger, 0, 10).attestations()).isEmpty();
            }
            assertThat(index(notary.append(new Caller("other", Optional.empty()))))
                    .isZero();
        }
    }

    @Test
    void aUsersIdIsNeverSignedAndErasingItKeepsTheChain() {
        try (var notary = new Notary(data)) {
            assertThat(Notary.payload(notary.append(ANN)).toString()).doesNotContain("ann@");
            notary.append(BOB);
            notary.store.transaction(handle -> {
                notary.receipts.forgetUser(handle, "acme", "ann@example.com", 10);
                return true;
            });
            assertThat(indexes(notary.receipts.page(ANN, 0, 10))).isEmpty();
            assertThat(indexes(notary.receipts.page(BOB, 0, 10))).containsExactly(1L);
            assertThat(indexes(notary.receipts.page(ACME, 0, 10))).containsExactly(0L, 1L);
            assertThat(notary.problems()).isEmpty();
        }
    }

    @Test
    void aPageEndsAtItsCountOrItsSizeAndALargeEntryComesBackWhole() {
        try (var notary = new Notary(data)) {
            notary.append(ACME);
            notary.append(ACME);
            var large = notary.append(ACME, Notary.evidence(inputs(45_000)));
            notary.append(ACME);

            assertThat(notary.receipts.page(ACME, 0, 1).nextCursor()).isEqualTo("1");
            assertThat(notary.receipts.page(ACME, 0, 10).nextCursor()).isEqualTo("2");
            var page = notary.receipts.page(ACME, 2, 10);
            assertThat(page.nextCursor()).isEqualTo("3");
            assertThat(Json.bytes(page.attestations())).isEqualTo(Json.bytes(List.of(large)));
            assertThat(page.attestations().getFirst().envelope()).isEqualTo(large);
            assertThat(notary.receipts.page(ACME, 3, 1).nextCursor()).isNull();
        }
    }

    @Test
    void anAccountAtItsQuotaIsRefusedBeforeItRunsAndOthersAreNot() {
        try (var notary = new Notary(Notary.settings(data).with(ReceiptOptions.RECEIPT_QUOTA, "2KiB"))) {
            notary.append(ANN);
            notary.receipts.requireReady("acme");
            notary.append(BOB);
            assertThatThrownBy(() -> notary.receipts.requireReady("acme"))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.QUOTA_EXCEEDED))
                    .hasMessageContainingAll("2 KiB", "--receipt-quota");
            notary.receipts.requireReady("other");
        }
    }

    @Test
    void aReceiptOverItsLimitIsRefusedAndTakesNoPlace() {
        try (var notary = new Notary(Notary.settings(data).with(ReceiptOptions.MAX_RECEIPT_SIZE, "8KiB"))) {
            notary.receipts.requireFits(inputs(50));
            assertThatThrownBy(() -> notary.receipts.requireFits(inputs(100)))
                    .hasMessageContainingAll("8 KiB", "--max-receipt-size", "100 input files");
            assertThatThrownBy(() -> notary.append(ACME, Notary.evidence(inputs(100))))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.TOO_LARGE));
            assertThat(index(notary.append(ACME, Notary.evidence(inputs(50))))).isZero();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DELETE FROM receipt_pieces WHERE chain_index = 1; DELETE FROM receipts WHERE chain_index = 1 | index 1 was removed
            DELETE FROM receipt_pieces WHERE chain_index = 2; DELETE FROM receipts WHERE chain_index = 2 | should have 3 entries
            DELETE FROM receipt_pieces WHERE chain_index = 1                                             | signature does not match
            UPDATE receipt_pieces SET content = replace(content, 'Z', 'Y') WHERE chain_index = 2         | signature does not match
            UPDATE receipts SET run_id = 'run_other' WHERE chain_index = 0                               | wrong run
            UPDATE receipt_chains SET head = 'other'                                                     | not the one that was recorded
            UPDATE receipt_chains SET entries = 2                                                        | beyond the chain
            UPDATE receipt_chains SET bytes = 0                                                          | counted against the quota
            UPDATE signing_keys SET x = 'other'                                                          | not the key that its id names
            """)
    void theCheckFindsDamageInTheDatabase(String damage, String finding) {
        try (var notary = new Notary(data)) {
            IntStream.range(0, 3).forEach(_ -> notary.append(ACME));
            notary.store.transaction(handle -> {
                List.of(damage.split(";", -1)).forEach(handle::execute);
                return true;
            });
            assertThat(notary.problems())
                    .anySatisfy(problem -> assertThat(problem).contains(finding));
        }
    }

    private static List<Evidence.Input> inputs(int count) {
        String sha256 = Sha256.of("x");
        return IntStream.range(0, count)
                .mapToObj(number -> new Evidence.Input("données/" + number + ".csv", sha256))
                .toList();
    }

    private static long index(Envelope envelope) {
        return Notary.payload(envelope).at("/predicate/chain/index").asLong();
    }

    private static List<Long> indexes(Receipts.Page page) {
        return page.attestations().stream().map(each -> index(each.envelope())).toList();
    }
}
