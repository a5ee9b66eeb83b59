/** The record of runs, usage totals and idempotency keys. May use accounts, projects, receipts and the store. */
@NullMarked
package dev.belljar.record;

import org.jspecify.annotations.NullMarked;
