/** The native back end: bubblewrap, cgroups and a template that forks. May use sandbox, image and core. */
@NullMarked
package dev.belljar.sandbox.linux;

import org.jspecify.annotations.NullMarked;
