package dev.belljar.workspace.versions;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/** Where a run is in a list that goes by time. Its text is what a cursor holds. */
public record RunPosition(long micros, String id) {
    /** Every run is earlier. */
    public static final RunPosition TOP = new RunPosition(Long.MAX_VALUE, "");

    public static RunPosition of(Optional<String> cursor) {
        return cursor.map(given -> Page.position(given, RunPosition::parse)).orElse(TOP);
    }

    public static long micros(Instant time) {
        return ChronoUnit.MICROS.between(Instant.EPOCH, time);
    }

    private static RunPosition parse(String text) {
        int space = Math.max(0, text.indexOf(' '));
        return new RunPosition(Long.parseLong(text.substring(0, space)), text.substring(space + 1));
    }

    @Override
    public String toString() {
        return micros + " " + id;
    }
}
