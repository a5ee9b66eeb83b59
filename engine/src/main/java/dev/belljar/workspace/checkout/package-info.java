/** A sandbox's working copy: what goes in, what changed, and the commit. Uses {@code folder} and below. */
@NullMarked
package dev.belljar.workspace.checkout;

import org.jspecify.annotations.NullMarked;
