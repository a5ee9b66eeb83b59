/** The data directory and its database. Uses only core. */
@NullMarked
package dev.belljar.store;

import org.jspecify.annotations.NullMarked;
