package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Belljar's own real runs. They pass by the queue and the pool, so they show that a sandbox can be made right now. */
public final class TrialRuns {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final ByteSize OUTPUT_LIMIT = ByteSize.kibibytes(64);

    private final Profile like;

    /** Trials run under the limits of the given profile. */
    public TrialRuns(Profile like) {
        this.like = like;
    }

    void prove(Backend backend, Language language) throws IOException {
        String code = switch (language) {
            case PYTHON -> "print(6 * 7)";
            case NODE -> "console.log(6 * 7)";
            case BASH -> "echo $((6 * 7))";
        };
        String printed = run(backend, language, code);
        if (!printed.equals("42\n")) {
            throw new IOException("a trial run printed \"" + printed + "\" in place of 42");
        }
    }

    Inventory inventory(Backend backend) throws IOException {
        return Json.MAPPER.readValue(run(backend, Language.PYTHON, Runtimes.source("inventory.py")), Inventory.class);
    }

    String fingerprint(Backend backend) throws IOException {
        return run(backend, Language.PYTHON, Runtimes.source("grading/fingerprint.py"));
    }

    private String run(Backend backend, Language language, String code) throws IOException {
        var transcript = new Transcript(OUTPUT_LIMIT);
        try (var sandbox = Sandbox.start(backend, Runtimes.program(language, like.limits(), like.workdir()))) {
            var program = new Program(code, "", Optional.empty(), TIMEOUT, OUTPUT_LIMIT);
            var outcome = sandbox.run(program, transcript, new Cancellation());
            if (outcome.exitCode() != 0) {
                throw new IOException(
                        "a trial run ended by " + outcome.endedBy().wireName() + " with code " + outcome.exitCode()
                                + ". " + transcript.text(Channel.STDERR).text().strip());
            }
        }
        return transcript.text(Channel.STDOUT).text();
    }
}
