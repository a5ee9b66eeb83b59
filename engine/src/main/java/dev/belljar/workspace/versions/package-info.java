/**
 * A project's history in the database: versions, its list of runs, quotas and pruning. Uses {@code path}, {@code host}
 * and the store.
 */
@NullMarked
package dev.belljar.workspace.versions;

import org.jspecify.annotations.NullMarked;
