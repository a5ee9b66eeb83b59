package dev.belljar.cli.common;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jline.utils.Signals;

/** The requests to stop that the process gets. A shutdown hook would not do: it cannot hear a second one. */
public record StopSignals(CompletableFuture<Void> first, CompletableFuture<Void> second) {
    private static final List<String> NAMES = List.of("TERM", "INT", "HUP");

    public static StopSignals listen() {
        var signals = new StopSignals(new CompletableFuture<>(), new CompletableFuture<>());
        NAMES.forEach(name -> Signals.register(name, signals::hear));
        return signals;
    }

    private void hear() {
        if (!first.complete(null)) {
            second.complete(null);
        }
    }
}
