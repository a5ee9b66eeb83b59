/** Projects as callers use them: reading and writing files, undo and redo. Uses the packages beneath it. */
@NullMarked
package dev.belljar.workspace;

import org.jspecify.annotations.NullMarked;
