package dev.belljar.session;

import dev.belljar.record.RunOrder;
import dev.belljar.workspace.path.PathSelection;
import java.time.Duration;
import java.util.Optional;

/**
 * One call to a session. What is absent is the session's own.
 *
 * @param trust whether a person has confirmed the session's later calls too
 */
public record SessionRequest(
        RunOrder order,
        String sessionId,
        String code,
        Duration timeout,
        boolean persistent,
        Optional<SessionMode> mode,
        Optional<String> project,
        Optional<PathSelection> inputs,
        boolean trust) {}
