/** What an operator sees of a server: its log and its metrics. The ways in use it, and it uses the engine. */
@NullMarked
package dev.belljar.operation;

import org.jspecify.annotations.NullMarked;
