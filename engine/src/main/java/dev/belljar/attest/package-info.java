/** Receipts: their form, the signing keys, each account's chain, and offline checks. May use the store. */
@NullMarked
package dev.belljar.attest;

import org.jspecify.annotations.NullMarked;
