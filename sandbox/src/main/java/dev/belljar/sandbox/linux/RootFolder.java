package dev.belljar.sandbox.linux;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * An unpacked image, and the name by which results call it.
 *
 * @param digest asked at first need, since most runs have no receipt
 */
public record RootFolder(String name, Path root, Supplier<Optional<String>> digest) {}
