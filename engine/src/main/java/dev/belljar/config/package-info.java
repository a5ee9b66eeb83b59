/** The settings, and how they are read from flags, variables and a file. May use core. */
@NullMarked
package dev.belljar.config;

import org.jspecify.annotations.NullMarked;
