package dev.belljar.http;

import dev.belljar.Belljar;

/** The record of runs, and usage. */
record RunRoutes(Belljar belljar) {
    void addTo(Router router) {}
}
