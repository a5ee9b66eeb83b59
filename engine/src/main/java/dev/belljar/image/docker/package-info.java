/** Builds images in a Docker engine, and lists those that it holds. May use image, sandbox and core. */
@NullMarked
package dev.belljar.image.docker;

import org.jspecify.annotations.NullMarked;
