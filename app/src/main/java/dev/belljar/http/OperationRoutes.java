package dev.belljar.http;

import dev.belljar.Belljar;

/** What an operator watches. */
record OperationRoutes(Belljar belljar) {
    void addTo(Router router) {}
}
