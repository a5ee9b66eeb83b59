/** Sandboxes that last, and shell sessions: whose they are, their deadlines, pauses and snapshots, and what runs in them. */
@NullMarked
package dev.belljar.lasting;

import org.jspecify.annotations.NullMarked;
