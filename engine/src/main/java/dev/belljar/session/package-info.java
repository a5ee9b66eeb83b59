/** Python sessions: who has which, the order of their calls, their commands and their end. Uses {@code run} and below. */
@NullMarked
package dev.belljar.session;

import org.jspecify.annotations.NullMarked;
