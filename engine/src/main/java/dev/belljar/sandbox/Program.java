package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;

/**
 * What to run in a ready sandbox.
 *
 * @param moreStdin follows {@code stdin}, and is read only as fast as the program reads
 * @param outputLimit how much is kept of stdout, and of stderr
 */
public record Program(
        String code, String stdin, Optional<InputStream> moreStdin, Duration timeout, ByteSize outputLimit) {}
