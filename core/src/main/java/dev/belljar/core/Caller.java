package dev.belljar.core;

import java.util.Optional;

/**
 * Whose call this is.
 *
 * @param user one of the account's own users, as its application names them; never taken from a tool's arguments
 */
public record Caller(String account, Optional<String> user) {
    /** The command line and MCP on stdio. */
    public static final Caller LOCAL = new Caller("local", Optional.empty());
}
