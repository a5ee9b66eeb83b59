/** What a tool is made of: parameters, the call, the reply and their schemas. Knows no particular tool. */
@NullMarked
package dev.belljar.tool.api;

import org.jspecify.annotations.NullMarked;
