/** Reaches a folder of the host through open descriptors, so that no link leads out. Uses {@code path}. */
@NullMarked
package dev.belljar.workspace.host;

import org.jspecify.annotations.NullMarked;
