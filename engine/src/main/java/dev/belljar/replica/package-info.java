/**
 * Servers that share one store: each one's lease in the database, and which of them has gone. How they call each other
 * is the business of the way in. Uses core and store.
 */
@NullMarked
package dev.belljar.replica;

import org.jspecify.annotations.NullMarked;
