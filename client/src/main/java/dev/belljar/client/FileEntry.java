package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;

/** A file as it is now. */
public final class FileEntry extends Reply {
    FileEntry(JsonNode fields) {
        super(fields);
    }

    /** Relative to the project. */
    public String path() {
        return string("path");
    }

    /** Counts from 1. It is 0 for a file in a real folder that is not stored as a version yet. */
    public int version() {
        return integer("version");
    }

    /** In bytes. */
    public long size() {
        return number("size");
    }

    /** Of the content, in hexadecimal; empty if the file is deleted or could not be read. */
    public Optional<String> sha256() {
        return optionalString("sha256");
    }

    /** Whether it is deleted. */
    public boolean deleted() {
        return flag("deleted");
    }

    /** Where it points, if it is a symbolic link. */
    public Optional<String> linkTarget() {
        return optionalString("link_target");
    }
}
