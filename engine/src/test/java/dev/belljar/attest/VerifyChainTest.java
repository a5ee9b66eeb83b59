package dev.belljar.attest;

import static dev.belljar.attest.Notary.ACME;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.attest.verify.ChainCheck;
import dev.belljar.attest.verify.ChainFile;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.attest.verify.Statement;
import dev.belljar.core.Caller;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VerifyChainTest {
    /** By index. An f marks a fork under the same key, o another account, s a stranger's key, and c a changed payload. */
    private static final Map<String, JsonNode> ENTRIES = new HashMap<>();

    private static KeySet keys;
    private static String firstPage;
    private static String lastPage;

    @BeforeAll
    static void sign(@TempDir Path data, @TempDir Path restored, @TempDir Path elsewhere) throws Exception {
        try (var notary = new Notary(data);
                var fork = new Notary(restored);
                var stranger = new Notary(elsewhere)) {
            notary.receipts.prepareKey();
            Files.copy(data.resolve(Receipts.KEY_FILE), restored.resolve(Receipts.KEY_FILE), COPY_ATTRIBUTES);
            for (int index = 0; index < 4; index++) {
                ENTRIES.put("" + index, Notary.tree(notary.append(ACME)));
                ENTRIES.put("f" + index, Notary.tree(fork.append(ACME)));
                ENTRIES.put("o" + index, Notary.tree(notary.append(new Caller("other", Optional.empty()))));
                ENTRIES.put("s" + index, Notary.tree(stranger.append(ACME)));
                ENTRIES.put(
                        "c" + index,
                        Notary.tree(ENTRIES.get("" + index))
                                .set("payload", ENTRIES.get("f" + index).get("payload")));
                notary.receipts.rotate();
            }
            keys = notary.keys();
            firstPage = Notary.tree(notary.receipts.page(ACME, 0, 2)).toPrettyString();
            lastPage = Notary.tree(notary.receipts.page(ACME, 2, 2)).toString();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            0 1 2 3    |   |    |
            0 1 2 3    |   | 3  |
            0 1 2 3    |   | 1  |
            0 1        |   |    |
            2 3        | 1 | 3  |
            0 2 3      |   |    | Entry 2 has index 2, so index 1 was removed
            0 2 1 3    |   |    | Entry 3 has index 1, after index 2: it is out of order
            0 1 1 2    |   |    | Entry 3 has index 1 again: it is a duplicate
            0 1 2 0    |   |    | Entry 4 has index 0, after index 2
            0 c1 2 3   |   |    | Entry 2, in the place of index 1, was changed
            0 1 2 c3   |   |    | Entry 4, in the place of index 3, was changed
            0 1 s2 3   |   |    | no trusted key
            0 1 o2 2 3 |   |    | Entry 3 is foreign: it is of the account "other"
            0 1 f2 f3  |   |    | Entry 3 has index 2, and its previous is not the hash of index 1
            2 3        |   |    | start is cut off. Entry 1 has index 2, so indexes 0 to 1 were removed
            0 1 2      |   | 3  | end is cut off: it stops at index 2, and the later receipt has index 3
            0          |   | 3  | end is cut off
            0 1 2      |   | f3 | forks: the later receipt follows another entry
            0 1 2 3    |   | f2 | forks: the later receipt has index 2 too
            0 1 2 3    |   | o2 | Entry 1 is foreign
            f2 f3      | 1 |    | previous is not the hash of index 1
            3          | 1 |    | index 2 was removed
            2 3        | 1 | 1  |
                       | 3 | 3  |
                       | 3 |    | No entry follows the earlier receipt
                       | 2 | 3  | No entry follows the earlier receipt
                       | 3 | f3 | forks: the later receipt has the earlier one's index
            2 3        | 1 | 0  | is not among the entries
            """)
    void eachFaultIsFoundAndAWholeChainHasNone(String entries, String earlier, String later, String fault)
            throws Exception {
        var faults = new ArrayList<String>();
        var check = new ChainCheck(keys, faults::add);
        if (earlier != null) {
            check.after(Statement.open(ENTRIES.get(earlier), keys));
        }
        if (later != null) {
            check.reaching(Statement.open(ENTRIES.get(later), keys));
        }
        if (entries != null) {
            List.of(entries.split(" ", -1)).forEach(name -> check.add(ENTRIES.get(name)));
        }
        check.finish();
        if (fault == null) {
            assertThat(faults).isEmpty();
        } else {
            assertThat(faults).anySatisfy(found -> assertThat(found).contains(fault));
        }
    }

    @Test
    void aChainWithNothingInItProvesNothing() {
        var faults = new ArrayList<String>();
        new ChainCheck(keys, faults::add).finish();
        assertThat(faults).containsExactly("There is no receipt in the chain.");
    }

    @Test
    void pagesLinesListsAndResultsAreReadAlike() throws Exception {
        var chain = List.of("0", "1", "2", "3").stream().map(ENTRIES::get).toList();
        String lines =
                String.join("\r\n", chain.stream().map(JsonNode::toString).toList());
        String results = String.join(
                "\n",
                chain.stream()
                        .map(each -> "{\"stdout\": \"\", \"attestation\": " + each + "}")
                        .toList());
        for (String form : List.of(
                firstPage + lastPage,
                "[" + firstPage + "," + lastPage + "]",
                "\uFEFF" + lines,
                chain.toString(),
                results)) {
            var found = new ArrayList<JsonNode>();
            assertThat(read(form, found)).isFalse();
            assertThat(found).isEqualTo(chain);
        }
        assertThat(read(firstPage, new ArrayList<>())).isTrue();
    }

    @Test
    void whatIsNoReceiptIsNeverPassedOver() {
        for (String junk : List.of("{\"error\": {}}", "null", "{\"attestations\": [{}]}", "{\"attestation\": null}")) {
            assertThatThrownBy(() -> read(lastPage + "\n" + junk, new ArrayList<>()))
                    .hasMessageContaining("line 2 that is neither a receipt nor a page");
        }
        assertThatThrownBy(() -> read(lastPage.substring(0, lastPage.indexOf("}]}") + 3), new ArrayList<>()))
                .hasMessageContaining("not valid JSON");
    }

    private static boolean read(String text, List<JsonNode> found) throws Rejection {
        return ChainFile.read(new ByteArrayInputStream(text.getBytes(UTF_8)), "chain.json", found::add);
    }
}
