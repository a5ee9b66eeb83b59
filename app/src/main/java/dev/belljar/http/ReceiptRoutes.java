package dev.belljar.http;

import dev.belljar.Belljar;

/** The published keys, and each account's chain. */
record ReceiptRoutes(Belljar belljar) {
    void addTo(Router router) {}
}
