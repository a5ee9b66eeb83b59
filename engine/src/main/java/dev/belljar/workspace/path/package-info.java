/** Paths, what they hold, and why one is refused. Plain values, with no file system or database. */
@NullMarked
package dev.belljar.workspace.path;

import org.jspecify.annotations.NullMarked;
