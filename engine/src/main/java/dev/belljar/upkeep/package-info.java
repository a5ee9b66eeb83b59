/** Backs up, restores and checks a data directory. May use all that is stored there. */
@NullMarked
package dev.belljar.upkeep;

import org.jspecify.annotations.NullMarked;
