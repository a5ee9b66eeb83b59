/** {@code belljar batch}: grading a file of jobs, and resuming one. */
@NullMarked
package dev.belljar.cli.batch;

import org.jspecify.annotations.NullMarked;
