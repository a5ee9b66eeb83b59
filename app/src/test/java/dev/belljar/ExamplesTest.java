package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class ExamplesTest {
    @TempDir
    Path data;

    @Test
    void lookAroundFindsItselfConfined() throws Exception {
        assertThat(run("look_around.py", "")).isEqualTo("""
                user          nobody (65534)
                capabilities  none
                system calls  filtered
                network       lo
                processes     2
                writable      /dev/shm, /tmp
                """);
    }

    @Test
    void csvSummaryTellsNumbersFromText() throws Exception {
        String csv = "\uFEFFtree,height,note\r\n\"oak, red\",21.5,\r\nash,30,\r\nash,,\r\nyew,8\r\n";
        assertThat(run("csv_summary.py", csv)).isEqualTo("""
                4 rows
                tree: 3 distinct, most often ash (2)
                height: min 8, median 21.5, max 30, 1 blank
                note: no values, 4 blank
                """);
    }

    @Test
    void jsonOutlineMergesTheItemsOfAnArray() throws Exception {
        assertThat(run("json_outline.js", "{\"runs\": [{\"code\": 0}, {\"code\": null, \"by\": \"timeout\"}]}"))
                .isEqualTo("""
                        $: object
                        $.runs: array
                        $.runs[]: object
                        $.runs[].code: number | null
                        $.runs[].by: string
                        """);
    }

    @Test
    void topWordsIgnoresCaseAndShortWords() throws Exception {
        assertThat(run("top_words.sh", "Glass, glass and GLASS: the bell, the Bell, the Café.\n"))
                .isEqualTo("3 glass\n2 bell\n1 café\n");
    }

    private String run(String example, String stdin) throws Exception {
        var command = new ProcessBuilder(
                "./belljar", "run", "examples/" + example, "--backend=native", "--image=host", "--data=" + data);
        var finished = Finished.run(command.directory(Finished.ROOT.toFile()), stdin);
        assertThat(finished.exitCode()).as(finished.stderr()).isZero();
        return finished.stdout();
    }
}
