package dev.belljar.sandbox.linux;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.GuestProgram;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Decides what a sandbox sees of the host image or of a root folder. */
final class Views {
    private static final List<String> HOST_FOLDERS = List.of("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32");

    /** The parts of the host's /etc that programs under /usr need, and that say nothing of the host's users or network. */
    private static final List<String> HOST_ETC = List.of(
            "alternatives",
            "ld.so.cache",
            "fonts",
            "matplotlibrc",
            "ssl/openssl.cnf",
            "crypto-policies",
            "pki/tls/openssl.cnf");

    /** The sandbox has its own of these, or must not have them: a socket can be used on a read-only mount. */
    private static final Set<String> NOT_FROM_A_ROOT_FOLDER = Set.of("dev", "proc", "sys", "tmp", "run", "work");

    private static final String LINKS = "/opt/belljar/bin";
    private static final String HOSTS = "127.0.0.1 localhost " + GuestProgram.HOSTNAME + "\n::1 localhost\n";

    private static final FileAttribute<?> OWNER_ONLY =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    private Views() {}

    static View host(Optional<Path> python, Optional<Path> node) throws IOException {
        var entries = new ArrayList<View.Entry>();
        for (String name : HOST_FOLDERS) {
            show(Path.of("/", name), "/" + name, entries);
        }
        for (String name : HOST_ETC) {
            var source = Path.of("/etc", name);
            if (Files.isReadable(source)) {
                entries.add(new View.Bind(source.toRealPath(), source.toString()));
            }
        }
        entries.add(new View.Text(
                "/etc/passwd", "root:x:0:0::/:/bin/false\nnobody:x:65534:65534::/tmp:/bin/bash\n", false));
        entries.add(new View.Text("/etc/group", "root:x:0:\nnogroup:x:65534:\n", false));
        entries.add(new View.Text("/etc/hosts", HOSTS, false));
        entries.add(new View.Text("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n", false));
        entries.add(new View.Link("/etc/localtime", "/usr/share/zoneinfo/UTC"));
        entries.add(new View.Link("/etc/os-release", "/usr/lib/os-release"));

        String command = "python3";
        String searchPath = View.SYSTEM_PATH;
        if (python.isPresent()) {
            var executable = Interpreters.showPython(python.get(), entries);
            command = executable.toString();
            searchPath = executable.getParent() + ":" + searchPath;
        }
        if (python.isEmpty() && !Files.exists(Path.of("/usr/bin/python"))) {
            // Debian has no such command, and models type it all the time.
            entries.add(new View.Link(LINKS + "/python", "/usr/bin/python3"));
        }
        if (node.isPresent()) {
            // By a link, so that the Python's folder and the Node's cannot shadow each other.
            entries.add(new View.Link(
                    LINKS + "/node", Interpreters.showNode(node.get(), entries).toString()));
        }
        return new View("host", Optional::empty, entries, command, LINKS + ":" + searchPath);
    }

    static View folder(RootFolder image) throws IOException {
        var root = image.root();
        if (!Files.isDirectory(root.resolve("usr")) || root.toRealPath().getParent() == null) {
            throw new NotConfiguredException(
                    Reason.IMAGE_UNAVAILABLE,
                    "The image " + root + " is not a root folder of its own: it must hold usr/, and cannot be /.",
                    "Name an unpacked root file system with --image, or use --image host.");
        }
        var real = root.toRealPath();
        boolean hasHosts = Files.isRegularFile(real.resolve("etc/hosts"), LinkOption.NOFOLLOW_LINKS);
        var entries = new ArrayList<View.Entry>();
        for (String name : names(real)) {
            // An empty /mnt leaves room for /mnt/data.
            boolean isEmptyMnt = name.equals("mnt")
                    && Files.isDirectory(real.resolve(name))
                    && names(real.resolve(name)).isEmpty();
            if (!NOT_FROM_A_ROOT_FOLDER.contains(name) && !isEmptyMnt) {
                show(real.resolve(name), name.equals("etc") && !hasHosts ? "/.etc" : "/" + name, entries);
            }
        }
        // Without /etc/hosts "localhost" has no address, and a read-only /etc cannot gain a file. One made of links
        // can.
        if (!hasHosts && Files.isDirectory(real.resolve("etc"), LinkOption.NOFOLLOW_LINKS)) {
            names(real.resolve("etc")).stream()
                    .filter(name -> !name.equals("hosts"))
                    .forEach(name -> entries.add(new View.Link("/etc/" + name, "/.etc/" + name)));
        }
        entries.add(new View.Text("/etc/hosts", HOSTS, hasHosts));
        return new View(image.name(), image.digest(), entries, "python3", View.SYSTEM_PATH);
    }

    /** Hides Belljar's own state wherever it lies inside something that is shown. */
    static View hiding(View view, List<Path> secrets) throws IOException {
        var entries = new ArrayList<>(view.entries());
        for (var secret : secrets) {
            for (var entry : view.entries()) {
                if (entry instanceof View.Bind(var source, var target)
                        && realPath(secret).startsWith(source)) {
                    // A data folder made later would appear in sandboxes that are already there.
                    var real =
                            (Files.exists(secret) ? secret : Files.createDirectories(secret, OWNER_ONLY)).toRealPath();
                    String inside =
                            Path.of(target).resolve(source.relativize(real)).toString();
                    entries.add(Files.isDirectory(real) ? new View.Cover(inside) : new View.Text(inside, "", true));
                }
            }
        }
        return view.withEntries(entries);
    }

    /** A cover would not do for this file: it falls off when the file is replaced, which is how keys are rotated. */
    static void requireUnseen(View view, Path signingKey) throws IOException {
        var real = realPath(signingKey);
        for (var entry : view.entries()) {
            if (entry instanceof View.Bind bind && real.startsWith(bind.source())) {
                throw new NotConfiguredException(
                        Reason.IMAGE_UNAVAILABLE,
                        "The signing key " + signingKey + " lies in " + bind.source() + ", which sandboxes can see.",
                        "Move it to a folder that is no part of the image, such as /etc/belljar.");
            }
        }
    }

    /** The real path of something that may not exist yet. */
    private static Path realPath(Path path) throws IOException {
        var parent = path.getParent();
        return Files.exists(path) || parent == null
                ? path.toRealPath()
                : realPath(parent).resolve(path.getFileName());
    }

    private static void show(Path source, String target, List<View.Entry> entries) throws IOException {
        if (Files.isSymbolicLink(source)) {
            entries.add(new View.Link(target, Files.readSymbolicLink(source).toString()));
        } else if (Files.isDirectory(source) || Files.isRegularFile(source)) {
            entries.add(new View.Bind(source, target));
        }
    }

    private static List<String> names(Path folder) throws IOException {
        try (var listing = Files.list(folder)) {
            return listing.map(each -> each.getFileName().toString()).sorted().toList();
        }
    }
}
