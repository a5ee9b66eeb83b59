/** Values and errors that every layer shares. Uses no other Belljar package. */
@NullMarked
package dev.belljar.core;

import org.jspecify.annotations.NullMarked;
