package dev.belljar.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.client.internal.Operation;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Function;

/**
 * Files with their versions, and runs on them. A path is relative, with {@code /}, and may have any character but NUL.
 * No write loses anything: each makes a new version.
 */
public final class Project {
    private static final int MAX_STRING_BYTES = 64 << 20;

    private final Connection connection;
    private final String name;
    private final Transfers transfers;

    Project(Connection connection, String name) {
        this.connection = connection;
        this.name = Objects.requireNonNull(name, "name");
        this.transfers = new Transfers(connection, name);
    }

    /** As it was asked for. */
    public String name() {
        return name;
    }

    /** Runs a program among the project's files. What it creates or changes there becomes versions. */
    public ProjectResult execute(Language language, String code) {
        return execute(ExecuteRequest.of(language, code));
    }

    /** The same, with options. The tool is {@code code_execute}. */
    public ProjectResult execute(ExecuteRequest request) {
        return new ProjectResult(send(request.call));
    }

    /**
     * Runs a Bash command.
     *
     * @throws ConfirmationRequiredException unless the operator has turned confirmation off
     */
    public ShellResult shell(String command) {
        return shell(ShellRequest.of(command));
    }

    /** The same, with options. The tool is {@code execute_shell_command}. */
    public ShellResult shell(ShellRequest request) {
        return new ShellResult(send(request.call));
    }

    /** A new Python session in full mode, among the project's files. */
    public PythonSession openSession() {
        return session(UUID.randomUUID().toString());
    }

    /** As {@link #openSession}, but the caller's session of this id, which may be open already. */
    public PythonSession session(String id) {
        return new PythonSession(connection, id, Optional.of(name));
    }

    /** Makes pytest tests for one of the files. It saves nothing. */
    public GeneratedTests generateTests(TestsRequest request) {
        return new GeneratedTests(send(request.call));
    }

    /** Stores the text as UTF-8. */
    public WrittenFile write(String path, String text) {
        if (!UTF_8.newEncoder().canEncode(text)) {
            throw BelljarException.of("invalid_argument", "The text has half of a surrogate pair. Nothing was stored.");
        }
        return write(path, text.getBytes(UTF_8));
    }

    /** Stores the bytes. */
    public WrittenFile write(String path, byte[] content) {
        try {
            return transfers.upload(path, () -> new ByteArrayInputStream(content), content.length);
        } catch (IOException e) {
            throw new UncheckedIOException("an array can always be read", e);
        }
    }

    /**
     * Streams a local file in. What is appended to it meanwhile is left out.
     *
     * @throws IOException if it cannot be read, or shrinks meanwhile. Nothing is stored then
     */
    public WrittenFile upload(String path, Path source) throws IOException {
        if (!Files.isRegularFile(source)) {
            // A pipe can be read only once.
            try (var content = Files.newInputStream(source)) {
                return upload(path, content);
            }
        }
        return transfers.upload(path, () -> Files.newInputStream(source), Files.size(source));
    }

    /**
     * Streams the rest of the content in, on another thread, and leaves it open. Once any of it has been read, the call
     * is not retried.
     *
     * @throws IOException if it cannot be read. Nothing is stored then
     */
    public WrittenFile upload(String path, InputStream content) throws IOException {
        return transfers.uploadOnce(path, content);
    }

    /** Streams the current version out. The caller closes it. */
    public Download open(String path) {
        return transfers.open(path, OptionalInt.empty());
    }

    /** Streams that version out. The caller closes it. */
    public Download open(String path, int version) {
        return transfers.open(path, OptionalInt.of(version));
    }

    /**
     * Saves the current version as a local file, which is replaced only once all has come and its hash agrees.
     *
     * @param target a new name, a regular file, or a link to one, which is followed
     */
    public void download(String path, Path target) throws IOException {
        try (var content = open(path)) {
            content.saveAs(target);
        }
    }

    /**
     * The current version as text.
     *
     * @throws IOException if it is not UTF-8, is over 64 MiB, or was cut off
     */
    public String readString(String path) throws IOException {
        try (var content = open(path)) {
            byte[] bytes = content.readNBytes(MAX_STRING_BYTES + 1);
            if (bytes.length > MAX_STRING_BYTES) {
                throw new IOException("The file is over 64 MiB. Stream it with open or download.");
            }
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        }
    }

    /** One part of a file. The tool is {@code file_read}. */
    public FilePart read(ReadRequest request) {
        return new FilePart(send(request.call));
    }

    /** All files at any depth, in the order of their paths. */
    public Page<FileEntry> list() {
        return list(ListRequest.all());
    }

    /** The same, with options. */
    public Page<FileEntry> list(ListRequest request) {
        return page(request.call, "files", FileEntry::new);
    }

    /** Replaces a text that must occur exactly once in the file. Concurrent edits all take effect. */
    public WrittenFile edit(String path, String oldText, String newText) {
        return new WrittenFile(send(editCall(path, oldText, newText)));
    }

    /** Replaces every occurrence of a text, which must occur at least once. */
    public WrittenFile editAll(String path, String oldText, String newText) {
        return new WrittenFile(send(editCall(path, oldText, newText).with("replace_all", true)));
    }

    /** Marks a file as deleted. Its versions stay. */
    public WrittenFile delete(String path) {
        return new WrittenFile(send(Call.of("file_delete").with("path", path)));
    }

    /** A file's versions, oldest first. */
    public Page<FileVersion> versions(String path) {
        return page(Call.of("file_versions").with("path", path), "versions", FileVersion::new);
    }

    /** Makes an earlier version's content the newest, even of a deleted file. */
    public WrittenFile restore(String path, int version) {
        return new WrittenFile(
                send(Call.of("file_version_restore").with("path", path).with("version", version)));
    }

    /** The runs on this project, newest first. */
    public Page<ProjectRun> runs() {
        return page(Call.of("run_list"), "runs", ProjectRun::new);
    }

    /** Takes back the latest run that changed files. */
    public UndoResult undo() {
        return new UndoResult(send(Call.of("run_undo")));
    }

    /** Takes a run back, as new versions. It is a {@link ErrorCode#CONFLICT} if any of its files has changed since. */
    public UndoResult undo(String runId) {
        return new UndoResult(send(Call.of("run_undo").with("run_id", runId)));
    }

    /** Applies the changes of a run that was undone or set aside. A conflict is as with {@link #undo(String)}. */
    public UndoResult redo(String runId) {
        return redo(runId, false);
    }

    /** The same, and with {@code force} even over files that have changed since. Those stay as versions. */
    public UndoResult redo(String runId, boolean force) {
        return new UndoResult(send(Call.of("run_redo").with("run_id", runId).with("force", force)));
    }

    /** Removes every version, and the code and output of the runs, for good. The files in a real folder stay. */
    public Erasure erase() {
        return new Erasure(connection.perform(Operation.ERASE_PROJECT, name));
    }

    private static Call editCall(String path, String oldText, String newText) {
        return Call.of("file_edit").with("path", path).with("old", oldText).with("new", newText);
    }

    private <T> Page<T> page(Call call, String field, Function<JsonNode, T> item) {
        // A key belongs to one request, and each later page is another.
        var later = call.under(call.cancellation(), Optional.empty());
        return new Page<>(send(call), field, item, cursor -> send(later.with("cursor", cursor)));
    }

    private JsonNode send(Call call) {
        return connection.call(call.with("project", name));
    }
}
