/** The host's end of a sandbox's tunnel: who may reach what, the proxy, and the way to the package cache. */
@NullMarked
package dev.belljar.egress;

import org.jspecify.annotations.NullMarked;
