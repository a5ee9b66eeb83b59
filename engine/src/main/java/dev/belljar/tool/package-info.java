/** The catalogue that every way in serves: one small class for each tool. May use run, project, picture, sandbox and core. */
@NullMarked
package dev.belljar.tool;

import org.jspecify.annotations.NullMarked;
