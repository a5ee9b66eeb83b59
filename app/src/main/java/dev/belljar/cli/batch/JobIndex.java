package dev.belljar.cli.batch;

import dev.belljar.core.ByteSize;
import dev.belljar.grading.JobFile;
import dev.belljar.grading.LineIndex;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.LongStream;

/** Which job is on which line of a file, in 16 bytes for each. */
final class JobIndex {
    private final long[] numbers;
    private final long[] hashes;

    private JobIndex(long[] numbers, long[] hashes) {
        this.numbers = numbers;
        this.hashes = hashes;
    }

    static JobIndex of(JobFile jobs, ByteSize largestLine) {
        var numbers = LongStream.builder();
        var hashes = LongStream.builder();
        var lines = new LineIndex(jobs);
        for (var next = lines.next(); next.isPresent(); next = lines.next()) {
            var line = next.get();
            numbers.add(line.number());
            hashes.add(
                    line.length() > largestLine.bytes()
                            ? 0
                            : HexFormat.fromHexDigitsToLong(LineIndex.hash(line.read())));
        }
        return new JobIndex(numbers.build().toArray(), hashes.build().toArray());
    }

    int count() {
        return numbers.length;
    }

    /** How many lines that are not blank come before this one. Negative if it is blank, or past the end. */
    int position(long line) {
        return Arrays.binarySearch(numbers, line);
    }

    boolean has(long line, String hash) {
        int position = position(line);
        return position >= 0 && HexFormat.of().toHexDigits(hashes[position]).equals(hash);
    }
}
