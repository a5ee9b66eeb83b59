/** The data directory: its layout, durable writes, locks and reserve. Uses no database. */
@NullMarked
package dev.belljar.store.disk;

import org.jspecify.annotations.NullMarked;
