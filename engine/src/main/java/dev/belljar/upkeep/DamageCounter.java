package dev.belljar.upkeep;

/** Passes findings on, and counts the damage among them. */
final class DamageCounter implements Findings {
    private final Findings listener;
    private long count;

    DamageCounter(Findings listener) {
        this.listener = listener;
    }

    @Override
    public void damage(String sentences) {
        count++;
        listener.damage(sentences);
    }

    @Override
    public void note(String sentences) {
        listener.note(sentences);
    }

    long count() {
        return count;
    }
}
