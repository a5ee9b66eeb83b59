/** The tools that run code. Uses {@code api}. */
@NullMarked
package dev.belljar.tool.code;

import org.jspecify.annotations.NullMarked;
