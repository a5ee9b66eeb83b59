package dev.belljar.http;

import dev.belljar.Belljar;

/** Keys and accounts, for an admin. */
record AccountRoutes(Belljar belljar, Bodies bodies) {
    void addTo(Router router) {}
}
