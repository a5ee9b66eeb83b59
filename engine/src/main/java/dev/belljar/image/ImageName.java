package dev.belljar.image;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.nio.file.Files;
import java.nio.file.Path;

/** What the operator means by {@code --image}. */
public sealed interface ImageName {
    /** The machine's own /usr. Native only. */
    record Host() implements ImageName {}

    /** An unpacked root file system. Native only. */
    record Folder(Path root) implements ImageName {}

    /** An image of a container engine. Docker only. */
    record Oci(String reference) implements ImageName {}

    static ImageName parse(String name) {
        if (name.equals("host")) {
            return new Host();
        }
        // Else it would be pulled from Docker Hub, where the name is not Belljar's.
        if (name.equals("toolbox")) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The image name toolbox is reserved, and this release has no such image. Name host, a root folder"
                            + " or an OCI reference.");
        }
        // No OCI reference begins like a path, but "images/base" could be either.
        boolean folder = name.startsWith("/") || name.startsWith(".") || Files.isDirectory(Path.of(name, "usr"));
        return folder ? new Folder(Path.of(name).toAbsolutePath().normalize()) : new Oci(name);
    }
}
