/** What commands share: their base classes, flags and output. Knows no particular command. */
@NullMarked
package dev.belljar.cli.common;

import org.jspecify.annotations.NullMarked;
