/** The tools that read and change a project without running code. Uses {@code api}. */
@NullMarked
package dev.belljar.tool.files;

import org.jspecify.annotations.NullMarked;
