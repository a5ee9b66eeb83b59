/**
 * A person's yes or no to one exact call: what they are shown, and the approvals that carry their answer between
 * processes. It knows no tool and no way in, and uses only the store.
 */
@NullMarked
package dev.belljar.approval;

import org.jspecify.annotations.NullMarked;
