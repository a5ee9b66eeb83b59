/** Whose call may go, and whose must give way. Start at {@link Admission}. Uses account, core, replica, sandbox and store. */
@NullMarked
package dev.belljar.admission;

import org.jspecify.annotations.NullMarked;
