/** SandboxFusion's {@code /run_code}, as an adapter over the engine's runner. */
@NullMarked
package dev.belljar.sandboxfusion;

import org.jspecify.annotations.NullMarked;
