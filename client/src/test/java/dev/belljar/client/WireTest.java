package dev.belljar.client;

import static dev.belljar.client.Language.BASH;
import static dev.belljar.client.ScriptedServer.answer;
import static dev.belljar.client.ScriptedServer.events;
import static dev.belljar.client.ScriptedServer.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WireTest {
    @AutoClose
    private final ScriptedServer server = new ScriptedServer();

    WireTest() throws IOException {}

    @Test
    @Tag("clients")
    void theseTestsRunOnTheOldestJavaThatIsSupported() {
        assertThat(Runtime.version().feature()).as("run scripts/test-java").isEqualTo(17);
    }

    @Test
    void aNewerServerBreaksNothing() {
        var client = server.giving(events("""
                                : keep-alive

                                event: progress
                                data: not JSON

                                id: 1
                                event:result
                                data: {"ended_by": "gpu", "watts": {"peak": 3},
                                data: "files": [{"change": "renamed"}]}

                                """.replace("\n", "\r\n")), answer(418, refusal("out_of_tea", false)))
                .build();
        var result = client.project().execute(ExecuteRequest.of(BASH, "ls").withArgument("gpus", List.of(0)));
        assertThat(server.seen.get(0).body()).contains("\"gpus\":[0]");
        assertThat(result.endedBy()).isEqualTo(EndedBy.UNKNOWN);
        assertThat(result.files().get(0).change()).isEqualTo(Change.UNKNOWN);
        assertThat(result.fields()).containsEntry("watts", Map.of("peak", 3));
        var refusal = catchThrowableOfType(BelljarException.class, client::tools);
        assertThat(refusal.code()).isEqualTo(ErrorCode.UNKNOWN);
        assertThat(refusal.codeName()).isEqualTo("out_of_tea");
    }

    @Test
    void anArgumentIsPlainDataAndNeverAnObjectInJacksonsForm() {
        var endless = new ArrayList<Object>();
        endless.add(endless);
        for (var value : List.of(Path.of("a"), List.of(Path.of("a")), Map.of("a", BASH), Map.of(1, 2), endless)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ToolRequest.of("tool").withArgument("odd", value))
                    .withMessageStartingWith("The argument odd ");
        }
    }

    @Test
    void aDeadlineMayBeEndless() {
        assertThat(Cancellation.after(Duration.ofSeconds(Long.MAX_VALUE)).isCancelled())
                .isFalse();
    }

    @Test
    void onlyAnObjectIsReadAsAReceipt() {
        for (String text : List.of("", "1", "[]", "{")) {
            assertThatThrownBy(() -> Receipt.parse(text)).isInstanceOf(VerificationException.class);
        }
    }

    @Test
    void anotherProgramsAnswerIsNeverTakenForSuccess() {
        var client = server.giving(
                        answer(200, "{}"),
                        answer(200, "<html>"),
                        answer(302, "", "Location", "/x"),
                        answer(200, "file"))
                .build();
        assertThatThrownBy(() -> client.run(BASH, "ls").exitCode()).hasMessageContaining("no usable exit_code");
        assertThatThrownBy(() -> client.run(BASH, "ls")).hasMessageContaining("not a JSON object");
        assertThatThrownBy(client::tools).hasMessageContaining("no redirect is followed");
        assertThatThrownBy(() -> client.project().open("a")).hasMessageContaining("no Belljar-Version");
    }

    @Test
    void aReplyIsBounded() {
        var client = server.giving(
                        answer(200, "x".repeat(1025)),
                        events("data: " + "x".repeat(1025)),
                        events("data: x\n".repeat(999)))
                .maxReplyBytes(1024)
                .build();
        for (int form = 0; form < 3; form++) {
            assertThatThrownBy(() -> client.run(BASH, "ls")).hasMessageContaining("maxReplyBytes");
        }
    }

    @Test
    void aDamagedDownloadReplacesNothing(@TempDir Path folder) throws IOException {
        var project = server.giving(answer(200, "half", "Belljar-Version", "1", "ETag", '"' + "0".repeat(64) + '"'))
                .build()
                .project();
        var target = Files.writeString(folder.resolve("only-copy"), "precious");
        assertThatThrownBy(() -> project.download("a", target)).hasMessageContaining("damaged");
        assertThat(target).hasContent("precious");
        assertThat(folder.toFile().list()).hasSize(1);
    }

    @Test
    void aDownloadGoesThroughALink(@TempDir Path folder) throws IOException {
        var project = server.giving(answer(200, "new", "Belljar-Version", "1"))
                .build()
                .project();
        var real = Files.writeString(folder.resolve("real"), "old");
        var link = Files.createSymbolicLink(folder.resolve("link"), real.getFileName());
        project.download("a", link);
        assertThat(link).isSymbolicLink();
        assertThat(real).hasContent("new");
    }

    @Test
    void aDownloadNeverReplacesAPipeOrADevice(@TempDir Path folder) throws IOException, InterruptedException {
        var project = server.giving(answer(200, "new", "Belljar-Version", "1"))
                .build()
                .project();
        var pipe = folder.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        assertThatThrownBy(() -> project.download("a", pipe)).hasMessageContaining("not a regular file");
        assertThat(Files.isRegularFile(pipe)).isFalse();
    }

    @Test
    void closingTheClientEndsItsDownloads() throws IOException {
        var client = server.giving(ScriptedServer.begin(200, "a", "Belljar-Version", "1"))
                .idleTimeout(Duration.ofSeconds(20))
                .build();
        try (var download = client.forUser("ann").project().open("a")) {
            assertThat(download.read()).isEqualTo('a');
            client.close();
            assertThatThrownBy(download::read).isInstanceOf(CancellationException.class);
        }
    }

    @Test
    void aListenerHearsTheOutputOfAReplyThatIsReplayed() {
        String result = "event: result\ndata: {\"stdout\": \"out\", \"stderr\": \"err\"}\n\n";
        var project = server.giving(events(result), events("event: stdout\ndata: {\"text\": \"live\"}\n\n" + result))
                .build()
                .project();
        var heard = new ArrayList<String>();
        var request =
                ExecuteRequest.of(BASH, "ls").withStdoutListener(heard::add).withStderrListener(heard::add);
        project.execute(request);
        project.execute(request);
        assertThat(heard).containsExactly("out", "err", "live");
    }

    @Test
    void noProxyCanResolveAPathIntoAnotherProject() {
        var project = server.giving(answer(201, "{}"), answer(201, "{}"))
                .build()
                .forUser("ann")
                .project("..");
        project.write("a/../../b", "");
        project.write("a b/c+d", "");
        assertThat(server.seen)
                .extracting(ScriptedServer.Seen::uri)
                .containsExactly(
                        "/base/v1/projects/%2E%2E/files/a%2F..%2F..%2Fb", "/base/v1/projects/%2E%2E/files/a%20b/c%2Bd");
        assertThat(server.seen.get(0).headers().get("Authorization")).containsExactly("Bearer secret");
    }

    @Test
    void aUserIsNeverTakenForAnotherOrForTheAccount() {
        var client = server.giving().build();
        for (String id : List.of("", " ", "ann ", "ann\r\nBelljar-User: bob", "é", "x".repeat(257))) {
            assertThatIllegalArgumentException().isThrownBy(() -> client.forUser(id));
        }
        assertThatIllegalStateException().isThrownBy(() -> client.forUser("ann").forUser("bob"));
        assertThatIllegalStateException().isThrownBy(() -> client.forUser("ann").eraseUser("bob"));
    }

    @Test
    void wrongOptionsAreRefusedWithoutShowingTheKey() {
        for (String url :
                List.of("secret", "localhost:8750", "http://me:secret@localhost", "http://localhost?secret")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> BelljarClient.connect(url, "key"))
                    .withMessageNotContaining("secret");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> BelljarClient.connect("http://localhost", "secret\nmore"))
                .withMessageNotContaining("secret");
        var following = HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL);
        assertThatIllegalArgumentException().isThrownBy(() -> server.giving().httpClient(following.build()));
    }
}
