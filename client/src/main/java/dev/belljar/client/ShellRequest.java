package dev.belljar.client;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A Bash command on a project. See {@link Project#shell(ShellRequest)}. */
public final class ShellRequest extends Request<ShellRequest> {
    private ShellRequest(Call call) {
        super(call, ShellRequest::new);
    }

    /** A command, which runs in the sandbox. */
    public static ShellRequest of(String command) {
        return new ShellRequest(Call.of("execute_shell_command").with("command", command));
    }

    /** A folder that the project has, in place of its root. */
    public ShellRequest withWorkingDirectory(String path) {
        return withArgument("working_directory", path);
    }

    /**
     * The wall-clock limit, which does not count time in the queue. Past it the result has {@link
     * RunResult#timedOut}.
     */
    public ShellRequest withTimeout(Duration timeout) {
        return new ShellRequest(call.withTimeout(timeout));
    }

    /** The paths, folders or globs to bring in, in place of the whole project. An empty list brings nothing. */
    public ShellRequest withInputFiles(List<String> paths) {
        return withArgument("input_files", paths);
    }

    /** Keeps the shell's folder, variables and background jobs for later commands with the same id. */
    public ShellRequest withSession(String sessionId) {
        return withArgument("session_id", sessionId);
    }

    /** Repeats a call that a person has approved, with the id from its {@link ConfirmationRequiredException}. */
    public ShellRequest withApproval(String approvalId) {
        return withArgument("approval_id", approvalId);
    }

    /** Asks for a signed receipt. */
    public ShellRequest withReceipt() {
        return new ShellRequest(call.withReceipt(Optional.empty()));
    }

    /** Asks for a signed receipt that repeats a verifier's own text, to show that the run was made for them. */
    public ShellRequest withReceipt(String nonce) {
        return new ShellRequest(call.withReceipt(Optional.of(nonce)));
    }
}
