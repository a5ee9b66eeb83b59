/** The record of runs, usage totals and idempotency keys. May use projects, receipts and the store. */
@NullMarked
package dev.belljar.ledger;

import org.jspecify.annotations.NullMarked;
