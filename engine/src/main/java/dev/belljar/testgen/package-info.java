/** Has pytest tests made inside a sandbox. May use runs and projects. */
@NullMarked
package dev.belljar.testgen;

import org.jspecify.annotations.NullMarked;
