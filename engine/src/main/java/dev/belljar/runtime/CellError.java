package dev.belljar.runtime;

/** An exception that ended a cell. */
public record CellError(String type, String message, String traceback) {}
