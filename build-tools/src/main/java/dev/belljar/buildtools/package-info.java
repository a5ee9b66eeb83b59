/** Steps of {@code scripts/build} and {@code scripts/release}. No release has these classes. */
@NullMarked
package dev.belljar.buildtools;

import org.jspecify.annotations.NullMarked;
