/** The files that a sandbox sees: image names, the toolbox's list, and building and keeping images. May use core. */
@NullMarked
package dev.belljar.image;

import org.jspecify.annotations.NullMarked;
