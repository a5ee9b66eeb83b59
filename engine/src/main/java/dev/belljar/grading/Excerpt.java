package dev.belljar.grading;

/** The start of a run's stdout and the end of its stderr, where a traceback is. */
public record Excerpt(String stdout, String stderr, boolean stdoutTruncated, boolean stderrTruncated) {
    /** Characters in all the excerpts of one job. */
    static final int JOB_LENGTH = 1 << 19;

    private static final int STREAM_LENGTH = 1 << 16;

    /** The same, within the share that one of so many runs has. */
    Excerpt shortened(int runs) {
        int length = Math.min(STREAM_LENGTH, JOB_LENGTH / 2 / runs);
        String head = stdout.substring(0, boundary(stdout, Math.min(length, stdout.length())));
        String tail = stderr.substring(boundary(stderr, Math.max(0, stderr.length() - length)));
        return new Excerpt(
                head,
                tail,
                stdoutTruncated || head.length() < stdout.length(),
                stderrTruncated || tail.length() < stderr.length());
    }

    private static int boundary(String text, int index) {
        return index < text.length() && Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
    }
}
