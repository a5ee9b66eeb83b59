/** The commands that export and verify receipts, and manage the signing key. */
@NullMarked
package dev.belljar.cli.receipts;

import org.jspecify.annotations.NullMarked;
