package dev.belljar.session;

import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.Deque;

/** A session's latest calls. */
final class CallHistory {
    static final int KEPT = 50;
    static final int USUALLY_SHOWN = 10;

    private static final int MAX_CODE = 500;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss");

    private record Entry(LocalTime time, boolean passed, String code) {}

    private final Deque<Entry> entries = new ArrayDeque<>();

    void add(String code, boolean passed) {
        if (entries.size() == KEPT) {
            entries.removeFirst();
        }
        entries.add(new Entry(LocalTime.now(ZoneOffset.UTC), passed, oneLine(code)));
    }

    String show(int count) {
        var shown = entries.stream().skip(Math.max(0, entries.size() - count)).toList();
        var text = new StringBuilder("Last " + shown.size() + " execution(s):");
        for (int index = 0; index < shown.size(); index++) {
            var entry = shown.get(index);
            text.append("\n  " + (index + 1) + ". [" + TIME.format(entry.time()) + "] "
                            + (entry.passed() ? "✓ " : "✗ "))
                    .append(entry.code());
        }
        return text.toString();
    }

    static String oneLine(String code) {
        String text = code.strip();
        if (text.codePointCount(0, text.length()) > MAX_CODE) {
            text = text.substring(0, text.offsetByCodePoints(0, MAX_CODE)) + "...";
        }
        return text.replace("\r", "").replace("\n", "\\n");
    }
}
