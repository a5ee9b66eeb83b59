/**
 * Recognises pictures by their first bytes. They come from hostile code, so the JVM parses none: one that is too large
 * for a reply is scaled in a sandbox, by {@code run.PictureScaler}. Uses nothing else of Belljar's.
 */
@NullMarked
package dev.belljar.picture;

import org.jspecify.annotations.NullMarked;
