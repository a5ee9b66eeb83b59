/** Grades batches of programs, each case in a sandbox of its own. It uses the one lifecycle of {@code run}. */
@NullMarked
package dev.belljar.grading;

import org.jspecify.annotations.NullMarked;
