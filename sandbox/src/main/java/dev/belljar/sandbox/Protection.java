package dev.belljar.sandbox;

/** One line of a back end's account of itself, for {@code doctor} and for the warnings of a run. */
public sealed interface Protection {
    String name();

    String detail();

    /** In force. */
    record Held(String name, String detail) implements Protection {}

    /** Not a gap, but something that the operator should know, such as a duty that is the Docker engine's. */
    record Note(String name, String detail) implements Protection {}

    /** Not in force. Every run warns of it, and a server beyond loopback refuses to run without it unless told. */
    record Missing(String name, String detail, String remedy) implements Protection {}
}
