package dev.belljar.project;

/** What it means for the project when a run removes a file. */
public enum Removals {
    /** The project keeps it, with a warning, unless it is a database's journal or a session's own new file. */
    IGNORED,
    /** It is deleted, as a version that can be restored. */
    COMMITTED
}
