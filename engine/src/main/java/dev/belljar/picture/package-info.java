/**
 * Recognises pictures and scales them to fit a reply. They come from hostile code, so only Java decodes them, within
 * bounds on bytes, pixels, heap and time. Uses nothing else of Belljar's.
 */
@NullMarked
package dev.belljar.picture;

import org.jspecify.annotations.NullMarked;
