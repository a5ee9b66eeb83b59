package dev.belljar.image;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** What the operator means by {@code --image}. */
public sealed interface ImageName {
    String HOST = "host";
    String TOOLBOX = "toolbox";

    /** Fit for a file's name and for a Docker repository's. */
    Pattern WORD = Pattern.compile("(?=.{1,64}$)[a-z0-9]+([._-][a-z0-9]+)*");

    /** The machine's own /usr. Native only. */
    record Host() implements ImageName {}

    /** An unpacked root file system. Native only. */
    record Folder(Path root) implements ImageName {}

    /** The toolbox, or an image in the data directory. It is never pulled. */
    record Built(String name) implements ImageName {}

    /** An image of a container engine. Docker only. A bare word may also be an image that was built there. */
    record Oci(String reference) implements ImageName {}

    /** {@code isBuilt} tells whether the data directory has an image of a name. */
    static ImageName parse(String name, Predicate<String> isBuilt) {
        if (name.equals(HOST)) {
            return new Host();
        }
        // Before folders, since the current one may be a project in which code can make any folder.
        if (name.equals(TOOLBOX) || isBuilt.test(name)) {
            return new Built(name);
        }
        // No OCI reference begins like a path, but "images/base" could be either.
        boolean folder = name.startsWith("/") || name.startsWith(".") || Files.isDirectory(Path.of(name, "usr"));
        return folder ? new Folder(Path.of(name).toAbsolutePath().normalize()) : new Oci(name);
    }

    /** Whether {@code belljar image build} takes this name. */
    static boolean isBuiltName(String name) {
        return WORD.matcher(name).matches() && !name.equals(HOST);
    }
}
