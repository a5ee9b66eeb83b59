package dev.belljar.picture;

/** An encoded picture of at most {@link Pictures#MAX_BYTES}. */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
public record Picture(String mimeType, byte[] data) {}
