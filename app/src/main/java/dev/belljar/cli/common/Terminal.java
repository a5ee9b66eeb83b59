package dev.belljar.cli.common;

import dev.belljar.core.Cancellation;
import dev.belljar.core.Shell;
import dev.belljar.core.Text;
import dev.belljar.sandbox.OutputListener.Channel;
import java.io.Console;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes text from a sandbox safe to show: it must not move the cursor, forge a line or reorder what is read. */
public final class Terminal {
    private static final Pattern BETWEEN_LAYOUT = Pattern.compile("(?:[^\t\r\n]++|\r(?!\n))");

    private Terminal() {}

    /** A program's own output goes through unchanged, as it would with no sandbox. */
    public static void pass(Channel channel, byte[] bytes, Cancellation cancellation) {
        var stream = channel == Channel.STDOUT ? System.out : System.err;
        stream.write(bytes, 0, bytes.length);
        // Nobody reads any more, as after `| head`.
        if (stream.checkError()) {
            cancellation.cancel();
        }
    }

    /** Whether both stdin and stdout are a terminal. */
    public static boolean isInteractive() {
        return Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent();
    }

    /** Keeps tabs and line ends. */
    public static String text(String text) {
        return BETWEEN_LAYOUT.matcher(text).replaceAll(found -> Matcher.quoteReplacement(Text.visible(found.group())));
    }

    /** A path as it is, or in the quotes of C, which GNU patch and git read too. */
    public static String name(String path) {
        return Shell.escaped(path).equals(path) ? path : quoted(path);
    }

    public static String quoted(String path) {
        return '"' + Shell.escaped(path) + '"';
    }
}
