package dev.belljar.tool.api;

import dev.belljar.attest.Envelope;
import dev.belljar.core.ByteSize;
import dev.belljar.record.RunOrder;
import dev.belljar.run.ProjectResult;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The arguments that ask for a receipt. */
public final class Attesting {
    public static final Parameter<Boolean> ATTEST =
            Parameter.flag("attest", "Sign a receipt of this run. Only if the user asks for one.");
    static final Parameter<String> NONCE = Parameter.text(
            "nonce", new ByteSize(1024), "With attest: a verifier's own text, which the receipt repeats.");

    private static final String UNUSED =
            "The nonce did nothing, since no receipt was asked for. Send attest: true with it.";

    private Attesting() {}

    public static List<Parameter<?>> after(List<Parameter<?>> others) {
        return Stream.concat(others.stream(), Stream.of(ATTEST, NONCE)).toList();
    }

    /** Makes the run under an order that has the code as it was sent, and any wish for a receipt. */
    public static ProjectResult run(
            String tool, String code, Arguments arguments, ToolCall call, Function<RunOrder, ProjectResult> run) {
        // Models send an empty string for what they do not have.
        var nonce = arguments.find(NONCE).filter(given -> !given.isEmpty());
        boolean wanted = call.attest() || arguments.find(ATTEST).orElse(false);
        var result = run.apply(call.order(tool)
                .withCode(code)
                .withReceipt(Optional.of(new RunOrder.Receipt(nonce)).filter(_ -> wanted)));
        return wanted || nonce.isEmpty() ? result : result.with(result.run().warnedOf(List.of(UNUSED)));
    }

    /** The line for a model, which has no use for the receipt's bytes. */
    public static String text(@Nullable Envelope receipt, String runId) {
        return receipt == null ? "" : "A signed receipt is stored. `belljar runs show " + runId + " --json` prints it.";
    }
}
