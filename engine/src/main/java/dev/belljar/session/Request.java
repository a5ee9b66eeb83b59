package dev.belljar.session;

import dev.belljar.ledger.Order;
import dev.belljar.project.Selection;
import java.time.Duration;
import java.util.Optional;

/**
 * One call to a session. What is absent is the session's own.
 *
 * @param trust whether a person has confirmed the session's later calls too
 */
public record Request(
        Order order,
        String sessionId,
        String code,
        Duration timeout,
        boolean persistent,
        Optional<Mode> mode,
        Optional<String> project,
        Optional<Selection> inputs,
        boolean trust) {}
