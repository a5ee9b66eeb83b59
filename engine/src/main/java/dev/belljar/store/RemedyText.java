package dev.belljar.store;

import dev.belljar.config.Settings;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Words a refusal that a command mends. Its flags tell where the store is, so a server gives those only to its log. */
final class RemedyText {
    private static final Logger LOG = LoggerFactory.getLogger(RemedyText.class);
    private static final Duration PAUSE = Duration.ofMinutes(1);

    private final Settings settings;

    /** By command. */
    private final Map<String, Instant> logged = new ConcurrentHashMap<>();

    RemedyText(Settings settings) {
        this.settings = settings;
    }

    String forOperator(String problem, String command, String effect) {
        return problem + " `belljar " + command + settings.pinningPaths().storeFlags() + "` " + effect;
    }

    String forCaller(String problem, String command, String effect) {
        String whole = forOperator(problem, command, effect);
        if (!settings.isServing()) {
            return whole;
        }
        var now = Instant.now();
        logged.values().removeIf(time -> time.plus(PAUSE).isBefore(now));
        if (logged.putIfAbsent(command, now) == null) {
            LOG.warn("{}", whole);
        }
        return problem + " `belljar " + command + "` " + effect
                + " The belljar command is for the operator, and the server's log has it with its flags.";
    }
}
