package dev.belljar.cli.run;

import dev.belljar.cli.common.ProjectCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.core.Text;
import dev.belljar.record.RunDetail;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A run's record for a terminal. What a caller or a sandbox wrote is set off, so it cannot pass for Belljar's own lines. */
final class RunText {
    private final StringBuilder text = new StringBuilder();

    private RunText() {}

    static String of(RunDetail detail) {
        var run = detail.summary();
        var content = detail.content();
        var shown = new RunText();
        shown.field("Run", run.runId());
        shown.field("Ended", run.createdAt());
        shown.field("Account", run.account());
        shown.field("User", run.user());
        shown.field("Tool", run.tool() + ", " + run.language());
        shown.field("Project", run.project());
        shown.field("Image", run.image() + " on " + run.backend());
        shown.field("Exit code", run.exitCode() + ", ended by " + run.endedBy());
        shown.field("Time", run.durationMs() + " ms");
        shown.field("CPU", run.cpuMs() == null ? null : run.cpuMs() + " ms");
        shown.field("Memory", run.peakMemoryBytes() == null ? null : run.peakMemoryBytes() + " bytes at the peak");
        var network = content.network();
        if (network != null) {
            shown.field("Allowed", network.describeAllowed());
            shown.field("Reached", network.reached().isEmpty() ? "nothing" : String.join(", ", network.reached()));
        }
        shown.field("Receipt", run.attested() ? "yes; --json prints it" : "none");
        shown.field("Abridged", content.abridged() ? "the record lacks some of what the run's result had" : null);
        shown.block("Code", content.code());
        shown.block("stdout", content.stdout());
        shown.block("stderr", content.stderr());
        shown.block("Then", content.closing());
        shown.block(
                "Files", content.files().stream().map(ProjectCommand::describe).collect(Collectors.joining("\n")));
        shown.block("Warnings", String.join("\n", content.warnings()));
        return shown.text.toString();
    }

    private void field(String name, @Nullable String value) {
        if (value != null) {
            text.append("%-10s %s%n".formatted(name, Text.visible(value)));
        }
    }

    private void block(String name, @Nullable String lines) {
        if (lines != null && !lines.isEmpty()) {
            text.append('\n').append(name).append(":\n");
            Terminal.text(lines)
                    .lines()
                    .forEach(line -> text.append("  | ").append(line).append('\n'));
        }
    }
}
