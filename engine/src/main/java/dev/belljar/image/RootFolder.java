package dev.belljar.image;

import java.nio.file.Path;

/** An unpacked image, and the name by which results call it. */
public record RootFolder(String name, Path root) {}
