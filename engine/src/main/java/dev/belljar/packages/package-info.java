/** A read-only cache of PyPI and npm. It reads their pages, and never opens or runs a package. */
@NullMarked
package dev.belljar.packages;

import org.jspecify.annotations.NullMarked;
