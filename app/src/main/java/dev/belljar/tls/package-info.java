/** Keys and certificates for the JDK's TLS: the operator's PEM files, and a replica's own. Uses core. */
@NullMarked
package dev.belljar.tls;

import org.jspecify.annotations.NullMarked;
