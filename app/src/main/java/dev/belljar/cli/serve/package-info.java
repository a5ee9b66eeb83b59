/** The commands that serve HTTP or MCP, and those that point a client at them. */
@NullMarked
package dev.belljar.cli.serve;

import org.jspecify.annotations.NullMarked;
