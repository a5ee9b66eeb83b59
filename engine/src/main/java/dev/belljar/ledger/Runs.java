package dev.belljar.ledger;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** The record of every account's runs. */
public final class Runs {
    private final List<Consumer<RunSummary>> observers = new CopyOnWriteArrayList<>();

    /** The observer is called on the run's own thread, before its caller is answered, so it must be quick. */
    public void onEach(Consumer<RunSummary> observer) {
        observers.add(observer);
    }
}
