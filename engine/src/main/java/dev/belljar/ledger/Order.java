package dev.belljar.ledger;

import dev.belljar.core.Caller;

/** Whose run this is, and how it is to be recorded. */
public record Order(Caller caller, String tool) {
    public static Order of(Caller caller, String tool) {
        return new Order(caller, tool);
    }
}
