package dev.belljar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** What keeps a start quick fails in silence, so these look at what the JVM loaded. */
class StartTest {
    @Test
    void aRunTakesItsLibrariesFromTheCacheAndStartsNoFlightRecorder() throws Exception {
        try (var cli = new Cli()) {
            var log = cli.scratch().resolve("classes");
            cli.with("JAVA_OPTS", "-Xlog:class+load:file=" + log);
            assertThat(cli.run("run", "-l", "python", "-c", "print(1)")).isEqualTo(new Cli.Result(0, "1\n", ""));
            assertThat(Files.readAllLines(log))
                    .anyMatch(line -> line.endsWith(" picocli.CommandLine source: shared objects file"))
                    .anyMatch(line -> line.endsWith(" org.sqlite.JDBC source: shared objects file"))
                    .noneMatch(line -> line.contains("JdbiStatementEvent"));
        }
    }

    @Test
    void flagsThatTheCacheDoesNotSuitOnlyCostTime() throws Exception {
        try (var cli = new Cli()) {
            for (String flag : new String[] {"-Xshare:off", "-XX:-UseCompressedOops", "-XX:+UseG1GC"}) {
                var result = cli.with("JAVA_OPTS", flag).run("--version");
                assertThat(result.stdout()).as(flag).startsWith("belljar ");
                assertThat(result.stderr()).as(flag).isEmpty();
            }
        }
    }
}
