package dev.belljar.cli.receipts;

import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.core.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Option;

/** A command that checks files against pinned keys. It reads no settings, no data directory and no network. */
abstract class OfflineCheck implements Callable<Integer> {
    static final Path STDIN = Path.of("-");

    private static final int MAX_SHOWN = 50;

    interface Reading<T> {
        T from(InputStream in) throws IOException, Rejection;
    }

    @Option(
            names = "--key",
            required = true,
            paramLabel = "JWKS",
            description =
                    "The keys to trust: a saved /.well-known/jwks.json, or what `belljar signing-key jwks` prints.")
    private Path keyFile = STDIN;

    @Option(names = "--data", hidden = true, description = "Ignored. Scripts pass it to every command alike.")
    @SuppressWarnings("unused")
    private String data = "";

    private long faults;
    private boolean stdinIsSpent;

    /** Calls {@link #fault} for all that is wrong, and returns the lines to print if nothing was. */
    abstract List<String> check(KeySet keys) throws Rejection;

    @Override
    public final Integer call() {
        try {
            var verdict = check(read(keyFile, KeySet::read));
            if (faults == 0) {
                verdict.forEach(line -> System.out.println(Text.visible(line)));
                return 0;
            }
        } catch (Rejection e) {
            Diagnostics.warn(e.getMessage());
        } catch (OutOfMemoryError e) {
            Diagnostics.say("A file is too large for the JVM's heap. JAVA_OPTS=-Xmx2g gives it more.");
        }
        Diagnostics.say(
                (faults > MAX_SHOWN ? (faults - MAX_SHOWN) + " more faults are not shown. " : "") + "NOT VERIFIED.");
        return 1;
    }

    final void fault(String sentence) {
        if (++faults <= MAX_SHOWN) {
            Diagnostics.warn(sentence);
        }
    }

    final <T> T read(Path file, Reading<T> reading) throws Rejection {
        if (file.equals(STDIN)) {
            if (stdinIsSpent) {
                throw new Rejection("Only one of the files can be -.");
            }
            stdinIsSpent = true;
        } else if (Files.isDirectory(file)) {
            throw new Rejection(file + " is a folder, not a file.");
        }
        try (var in = file.equals(STDIN) ? System.in : Files.newInputStream(file)) {
            return reading.from(in);
        } catch (IOException e) {
            throw new Rejection(file + " cannot be read: " + Text.reason(e) + ".", e);
        }
    }
}
