package dev.belljar.project;

/** What a version holds. */
record Content(String sha256, long size, boolean executable) {
    Content orExecutable(boolean other) {
        return new Content(sha256, size, executable || other);
    }
}
