/** The commands that run code, approve it, and show the record of runs. */
@NullMarked
package dev.belljar.cli.run;

import org.jspecify.annotations.NullMarked;
