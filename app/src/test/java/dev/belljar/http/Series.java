package dev.belljar.http;

/** Reads Prometheus's text format. */
final class Series {
    private Series() {}

    static double value(String metrics, String series) {
        return metrics.lines()
                .filter(line -> line.startsWith(series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No " + series + " in:\n" + metrics));
    }
}
