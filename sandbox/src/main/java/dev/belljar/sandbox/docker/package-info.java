/** The back end that gives each guest a container, through the Engine API of Docker or Podman. May use sandbox and core. */
@NullMarked
package dev.belljar.sandbox.docker;

import org.jspecify.annotations.NullMarked;
