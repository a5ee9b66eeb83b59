/** What a back end must offer, the wire protocol of the guest, and the pool of ready sandboxes. May use core. */
@NullMarked
package dev.belljar.sandbox;

import org.jspecify.annotations.NullMarked;
