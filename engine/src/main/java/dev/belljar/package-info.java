/** The engine, wired together in {@link dev.belljar.Belljar}. May use every engine package. */
@NullMarked
package dev.belljar;

import org.jspecify.annotations.NullMarked;
