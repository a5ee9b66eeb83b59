package dev.belljar.sandbox;

/**
 * A file to put in a sandbox's working directory.
 *
 * @param path relative, with "/"
 * @param sha256 in hexadecimal; a file that still has it after the run is not collected
 */
public record StagedFile(String path, long size, boolean executable, String sha256) {}
