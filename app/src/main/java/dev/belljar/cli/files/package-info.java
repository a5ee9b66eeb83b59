/** {@code belljar files}: a project and its versions. */
@NullMarked
package dev.belljar.cli.files;

import org.jspecify.annotations.NullMarked;
