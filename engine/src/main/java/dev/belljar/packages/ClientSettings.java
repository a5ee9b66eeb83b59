package dev.belljar.packages;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What this machine's pip or npm has been told. No project's folder is ever read for it. */
interface ClientSettings {
    /** The indexes that may have the package. */
    List<Source> sources(String name);

    /** A PEM file of certificate authorities. */
    Optional<Path> authorities();

    /** In place of the one in the environment. */
    Optional<URI> proxy();
}
