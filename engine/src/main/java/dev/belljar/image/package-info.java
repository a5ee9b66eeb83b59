/** The files that a sandbox sees: the host image, root folders and OCI references. May use core. */
@NullMarked
package dev.belljar.image;

import org.jspecify.annotations.NullMarked;
