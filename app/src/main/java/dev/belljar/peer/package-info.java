/** HTTP between replicas, over TLS 1.3 with both ends authenticated: the port, and the client. Uses the engine and tls. */
@NullMarked
package dev.belljar.peer;

import org.jspecify.annotations.NullMarked;
