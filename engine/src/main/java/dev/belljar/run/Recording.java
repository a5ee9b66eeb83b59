package dev.belljar.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.attest.Envelope;
import dev.belljar.attest.Evidence;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Json;
import dev.belljar.egress.NetworkUse;
import dev.belljar.record.RunContent;
import dev.belljar.record.RunEntry;
import dev.belljar.record.RunOrder;
import dev.belljar.record.RunSummary;
import dev.belljar.record.Runs;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.versions.ChangedFile;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/** Puts one finished run in the ledger: with its files' commit, in a transaction of its own, or a moment later. */
final class Recording {
    private final Runs runs;
    private final RunOrder order;
    private final Language language;
    private final Optional<Project> project;
    private Instant endedAt = now();
    private boolean listed;
    private Consumer<Handle> fence = _ -> {};
    private Optional<Function<List<ChangedFile>, Evidence>> evidence = Optional.empty();
    private Optional<String> output = Optional.empty();
    private Optional<String> closing = Optional.empty();
    private Optional<NetworkUse> network = Optional.empty();
    private Optional<RunEntry> written = Optional.empty();
    private Optional<Envelope> receipt = Optional.empty();

    Recording(Runs runs, RunOrder order, Language language, Optional<Project> project) {
        this.runs = runs;
        this.order = order;
        this.language = language;
        this.project = project;
    }

    /** Takes what a program's run has besides its result. */
    void note(
            RunResult run,
            Optional<String> joined,
            Optional<EvidenceCollector> collector,
            Workdir workdir,
            Optional<NetworkUse> use) {
        endedAt = now();
        listed = workdir.canChangeProject();
        output = joined;
        network = use;
        evidence = collector.map(present -> present.testify(run, joined, endedAt));
    }

    /**
     * @param text what the session's reply has after the output
     * @param owned throws within the transaction if the session is no longer this process's
     */
    void inSession(String text, Consumer<Handle> owned) {
        closing = Optional.of(text);
        fence = owned;
    }

    /** Writes the record, the receipt and the idempotency key's draft reply, in the caller's transaction. */
    void write(Handle handle, ProjectResult result) {
        fence.accept(handle);
        var entry = entry(result, evidence.isPresent());
        receipt = runs.write(
                handle, entry, evidence.map(seen -> seen.apply(result.files()).withNetwork(network)));
        written = Optional.of(entry);
        if (result.run().endedBy() != EndedBy.CANCEL) {
            // A session's reply is more than a draft can hold.
            order.claim()
                    .ifPresent(claim ->
                            claim.commit(handle, closing.isPresent() ? Optional.empty() : Optional.of(draft(result))));
        }
    }

    /** Records the run unless its commit did, and returns the result with its receipt. */
    ProjectResult finish(ProjectResult result) {
        if (written.isEmpty() && evidence.isPresent()) {
            sign(result);
        }
        var entry = written.orElseGet(() -> entry(result, false));
        var warning = written.isPresent() ? Optional.<String>empty() : runs.writeSoon(entry);
        runs.tell(entry.summary());
        var run = warning.map(text -> result.run().warnedOf(List.of(text))).orElse(result.run());
        return new ProjectResult(run, result.files(), result.images(), output, receipt);
    }

    boolean isWritten() {
        return written.isPresent();
    }

    /** For a transaction that has failed after {@link #write}. */
    void rolledBack() {
        listed = false;
        written = Optional.empty();
    }

    /** For code that ran, though its caller gets a refusal. It used the machine all the same. */
    BelljarException refuse(RunResult run, BelljarException why) {
        rolledBack();
        var entry = entry(ProjectResult.of(run.warnedOf(List.of(why.getMessage()))), false);
        var _ = runs.writeSoon(entry);
        runs.tell(entry.summary());
        return why;
    }

    /** It has no pictures, since those are made after the commit. */
    private JsonNode draft(ProjectResult result) {
        ObjectNode draft = Json.MAPPER.valueToTree(result.run());
        project.ifPresent(_ -> draft.putPOJO("files", result.files()));
        output.ifPresent(text -> draft.put("output", text));
        receipt.ifPresent(envelope -> draft.putPOJO("attestation", envelope));
        return draft;
    }

    private void sign(ProjectResult result) {
        try {
            var _ = runs.transaction(order.caller(), project, handle -> {
                write(handle, result);
                return result;
            });
        } catch (BelljarException e) {
            throw refuse(
                    result.run(),
                    new BelljarException(
                            e.code(),
                            "The code ran and changed no file, but its receipt could not be made. " + e.getMessage(),
                            e));
        }
    }

    private static Instant now() {
        return Instant.now().truncatedTo(ChronoUnit.MICROS);
    }

    private RunEntry entry(ProjectResult result, boolean attested) {
        var run = result.run();
        var summary = new RunSummary(
                run.runId(),
                endedAt.toString(),
                order.caller().account(),
                order.caller().user().orElse(null),
                order.tool(),
                language.wireName(),
                project.map(Project::name).orElse(null),
                run.exitCode(),
                run.endedBy().wireName(),
                run.durationMs(),
                run.cpuMs(),
                run.peakMemoryBytes(),
                run.image(),
                run.backend(),
                result.files().size(),
                attested);
        var content = new RunContent(
                order.code(),
                run.stdout(),
                run.stderr(),
                attested ? output.orElse(null) : null,
                run.stdoutTruncated(),
                run.stderrTruncated(),
                run.timedOut(),
                closing.orElse(null),
                result.files(),
                run.warnings(),
                false,
                network.orElse(null));
        var kept = order.keepsText() ? content : content.withoutText();
        return new RunEntry(summary, kept, project, listed ? Optional.of(endedAt) : Optional.empty(), order.began());
    }
}
