package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Text;
import dev.belljar.egress.Access;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Leftovers;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Protection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/** Puts an outcome and its output into the form that callers see. */
final class Results {
    private Results() {}

    static RunResult of(
            Profile profile, String code, Backend backend, Access access, Outcome outcome, Transcript transcript) {
        var stdout = transcript.text(Channel.STDOUT);
        var stderr = transcript.text(Channel.STDERR);
        return new RunResult(
                stdout.text(),
                stderr.text(),
                stdout.truncated(),
                stderr.truncated(),
                outcome.exitCode(),
                outcome.endedBy() == EndedBy.TIMEOUT,
                outcome.endedBy(),
                outcome.duration().toMillis(),
                outcome.usage().cpu().map(Duration::toMillis).orElse(null),
                outcome.usage().peakMemory().map(ByteSize::bytes).orElse(null),
                backend.image(),
                backend.name(),
                "run_" + UUID.randomUUID().toString().replace("-", ""),
                warnings(profile, code, backend, access, outcome, stdout.text(), stderr.text()));
    }

    private static List<String> warnings(
            Profile profile,
            String code,
            Backend backend,
            Access access,
            Outcome outcome,
            String stdout,
            String stderr) {
        var warnings = new ArrayList<>(new Hints(backend.image(), access, profile.session())
                .of(profile.language(), code, stdout, stderr, outcome.exitCode()));
        if (outcome.usage().memoryKills() > 0) {
            String victim = outcome.endedBy() == EndedBy.MEMORY ? "The program" : "A process of the program";
            var limit = profile.limits().memory();
            warnings.add(victim + " was killed for want of memory. "
                    + (MemoryShortage.of(outcome.usage(), limit) == MemoryShortage.SERVER
                            ? "It was within its own limit, but the server had none left. Try again."
                            : "The limit is " + limit + ", scratch files included."));
        }
        if (outcome.leftovers().count() > 0) {
            warnings.add(describe(outcome.leftovers(), profile));
        }
        for (var protection : backend.protections()) {
            if (protection instanceof Protection.Missing missing) {
                warnings.add(missing.detail() + " `belljar doctor` gives the remedy.");
            }
        }
        return List.copyOf(warnings);
    }

    private static String describe(Leftovers left, Profile profile) {
        String fate =
                profile.session() ? "is paused until the session's next call, or killed at its end" : "was killed";
        String more = left.count() > left.commands().size() ? ", and more" : "";
        String writing = left.files().isEmpty()
                ? ""
                : " These files were still open for writing, and may be incomplete: " + quote(left.files()) + ".";
        return "Background work was still running half a second after the code ended, and " + fate + ": "
                + quote(left.commands()) + more + "." + writing + " To let it finish, wait for it."
                + (profile.session()
                        ? ""
                        : " To keep it running, start it by execute_shell_command with a session_id.");
    }

    private static String quote(List<String> texts) {
        return texts.stream().distinct().map(Text::quote).collect(Collectors.joining(", "));
    }
}
