/** A real folder as a project: what is closed in it, and how versions reach it. Uses {@code versions} and below. */
@NullMarked
package dev.belljar.workspace.folder;

import org.jspecify.annotations.NullMarked;
