package dev.belljar.workspace.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Objects;

/**
 * File names are UTF-8, whatever the locale. Under LANG=C the JVM cannot turn other scripts into paths or back, but a
 * file URI always carries a name's own bytes.
 */
public final class FileNames {
    private static final boolean LOCALE_IS_UTF_8 = "UTF-8".equals(System.getProperty("sun.jnu.encoding"));

    private FileNames() {}

    public static Path toPath(String name) {
        if (needsNoDetour(name)) {
            return Path.of(name);
        }
        String escaped = HexFormat.of().withPrefix("%").formatHex(name.getBytes(UTF_8));
        return Objects.requireNonNull(Path.of(URI.create("file:///" + escaped)).getFileName());
    }

    /** Of a path's last name. Bytes that are not UTF-8 become U+FFFD, so the text does not lead back to the path. */
    public static String toText(Path path) {
        var name = Objects.requireNonNull(path.getFileName());
        return needsNoDetour(name.toString())
                ? name.toString()
                : Path.of("/").resolve(name).toUri().getPath().replace("/", "");
    }

    private static boolean needsNoDetour(String name) {
        return LOCALE_IS_UTF_8 || name.chars().allMatch(sign -> sign < 0x80);
    }
}
