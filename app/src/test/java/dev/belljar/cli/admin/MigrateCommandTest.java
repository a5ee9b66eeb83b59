package dev.belljar.cli.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Postgres;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("cluster")
class MigrateCommandTest {
    @Test
    void afterAMoveThePrintedUndoReachesTheDatabaseAndHasNoPassword() throws Exception {
        String database = Postgres.shared().newDatabase();
        try (var cli = new Cli()) {
            var _ = cli.newKey("acme");

            var move = cli.run("migrate", "--database", database);
            assertThat(move.exitCode()).as(move.stderr()).isZero();
            assertThat(move.stdout()).contains("Moved and checked", "no damage");

            var run = cli.run("run", "-p", "notes", "-l", "bash", "-c", "echo > a", "--database", database);
            assertThat(run.stderr()).contains("To take that back: belljar ").doesNotContain("belljar-test@");
            String hint = run.stderr()
                    .replaceFirst("(?s).*To take that back: belljar ", "")
                    .strip();
            var undo = cli.with("PGPASSWORD", "belljar-test")
                    .run(hint.replace("'", "").split(" ", -1));
            assertThat(undo.exitCode()).as(undo.stderr()).isZero();
            assertThat(undo.stdout()).contains("deleted");
        }
    }
}
