/** E2B's protocol, as a thin adapter over the sandboxes that last: its control API, envd, the interpreter, and ports. */
@NullMarked
package dev.belljar.e2b;

import org.jspecify.annotations.NullMarked;
