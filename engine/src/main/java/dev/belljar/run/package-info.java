/** The one lifecycle of a run, from admission to its result, and the choice of a back end. May use admission, sandbox and core. */
@NullMarked
package dev.belljar.run;

import org.jspecify.annotations.NullMarked;
