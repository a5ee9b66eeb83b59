package dev.belljar.sandbox;

/** How many ready sandboxes of one kind are worth keeping: one more for each call that found none, less those unused. */
final class Demand {
    private static final int GROWTH = 4;

    private final int least;
    private int wanted;

    /** The fewest that were left ready in this period. */
    private int unused;

    Demand(int least) {
        this.least = least;
        this.wanted = least;
    }

    int wanted() {
        return wanted;
    }

    boolean isRaised() {
        return wanted > least;
    }

    void served(int left) {
        unused = Math.min(unused, left);
    }

    void missed() {
        unused = 0;
        wanted = Math.min(wanted + 1, least * GROWTH);
    }

    void endPeriod() {
        wanted = Math.max(least, wanted - unused);
        unused = wanted;
    }
}
