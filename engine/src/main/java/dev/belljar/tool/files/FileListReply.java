package dev.belljar.tool.files;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.belljar.core.Doc;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.workspace.versions.FileEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One page of a project's files. */
public record FileListReply(
        @Doc("In the order of their paths.") List<FileEntry> files,

        @Doc("Send it as cursor for the next page; null on the last.") @Nullable
        String nextCursor,

        @JsonIgnore String modelText)
        implements ToolReply {}
