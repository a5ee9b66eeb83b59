/** The host's side of runtimes/: what runs beside the user's code, and is believed in nothing. May use sandbox and core. */
@NullMarked
package dev.belljar.runtime;

import org.jspecify.annotations.NullMarked;
