/** The command line: a thin adapter over the catalogue. May use the other adapters and the engine. */
@NullMarked
package dev.belljar.cli;

import org.jspecify.annotations.NullMarked;
