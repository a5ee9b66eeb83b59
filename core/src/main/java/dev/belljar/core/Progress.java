package dev.belljar.core;

/** Where slow set-up, such as pulling an image, tells the operator how it is going. One line a call. */
@FunctionalInterface
public interface Progress {
    Progress SILENT = line -> {};

    void report(String line);
}
