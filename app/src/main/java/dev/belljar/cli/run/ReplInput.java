package dev.belljar.cli.run;

import java.io.IOException;
import java.util.Optional;

/** Where a REPL's code comes from. */
interface ReplInput extends AutoCloseable {
    /** The next statement or block; empty at the end. */
    Optional<String> next() throws IOException;

    /** What Ctrl-C does while code runs. */
    void onInterrupt(Runnable action);

    @Override
    void close() throws IOException;
}
