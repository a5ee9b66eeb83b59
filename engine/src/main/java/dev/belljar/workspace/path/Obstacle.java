package dev.belljar.workspace.path;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * Why a path cannot be read or written. A call about that one path is refused; a run goes on, with a warning.
 *
 * @param reason a clause, the same for all of its kind
 * @param details whole sentences, or nothing
 */
public record Obstacle(ErrorCode code, String reason, String details) {
    public static final Obstacle OWN = new Obstacle(
            ErrorCode.FORBIDDEN,
            ".git, and Belljar's own data and settings, are never written",
            "Git can read the repository in a run, but no commit, stash, branch or staging lasts.");
    public static final Obstacle NOT_UTF_8 = forbidden("its name or its target is not UTF-8");
    public static final Obstacle PROTECTED = new Obstacle(
            ErrorCode.FORBIDDEN,
            "programs on the host execute files of that name, so it is never written",
            "The setting protected-names has the list.");
    public static final Obstacle NOT_REGULAR =
            forbidden("it is a link, FIFO, socket or device, and those are never followed");
    public static final Obstacle SPECIAL = forbidden("it is a FIFO, socket or device");
    public static final Obstacle UNNAMED = new Obstacle(
            ErrorCode.FORBIDDEN,
            "the folder has its own, which the run could not see",
            "To change it, name it in input_files.");
    public static final Obstacle UNSEEN = forbidden("the project has its own, which could not be given to the run");
    public static final Obstacle IS_FOLDER = new Obstacle(
            ErrorCode.CONFLICT,
            "the project has a folder of that name",
            "Choose another name, or clear it away first.");

    /** The outcome for a change of mode that meets one. */
    public static final String MODE_KEPT = "keeps its mode";

    private static final String BENEATH_FILE = "the project has a file where it needs a folder";

    private static final String BENEATH_LINK = "it lies beneath a link, and those are never followed";

    /** Carries an obstacle out of code that does input and output. */
    public static final class Met extends IOException {
        private static final long serialVersionUID = 1;

        private final transient Obstacle obstacle;

        public Met(Obstacle obstacle) {
            super(obstacle.reason());
            this.obstacle = obstacle;
        }
    }

    public static Obstacle of(IOException failure) {
        return failure instanceof Met met
                ? met.obstacle
                : new Obstacle(ErrorCode.FORBIDDEN, "the file system refused", Text.reason(failure) + ".");
    }

    public static Optional<Obstacle> ofLength(ProjectPath path, Store store) {
        return path.toString().getBytes(StandardCharsets.UTF_8).length > store.longestPath()
                ? Optional.of(new Obstacle(
                        ErrorCode.INVALID_ARGUMENT,
                        "it is longer than " + store.longestPath() + " bytes, the limit with PostgreSQL",
                        ""))
                : Optional.empty();
    }

    public static Obstacle tooLarge(ProjectLimits limits) {
        return new Obstacle(
                ErrorCode.TOO_LARGE, "it is larger than " + limits.fileSize() + ", the limit of max-file-size", "");
    }

    public static Obstacle beneathFile(ProjectPath file) {
        return new Obstacle(
                ErrorCode.CONFLICT,
                BENEATH_FILE,
                "Choose another name, or remove " + file.quoted() + " with file_delete first.");
    }

    public static Obstacle beneathLink(ProjectPath link) {
        return new Obstacle(ErrorCode.FORBIDDEN, BENEATH_LINK, "The link is " + link.quoted() + ".");
    }

    public static Obstacle isLink(Node link) {
        return new Obstacle(
                ErrorCode.FORBIDDEN,
                "it is a link, and the file tools follow none",
                "Its target is " + Text.quote(link.content()) + ".");
    }

    public static Obstacle forbidden(String reason) {
        return new Obstacle(ErrorCode.FORBIDDEN, reason, "");
    }

    /** Whether a folder stands for a file or link, or the reverse, so that there certainly is no file at the path. */
    public boolean isOfShape() {
        return equals(IS_FOLDER) || reason.equals(BENEATH_FILE) || reason.equals(BENEATH_LINK);
    }

    public BelljarException refusal(ProjectPath path) {
        return new BelljarException(code, (path.quoted() + " cannot be used: " + reason + ". " + details).strip());
    }

    /**
     * Says so among the warnings of a run.
     *
     * @param outcome such as "was not stored"
     */
    public void warn(Warnings warnings, ProjectPath path, String outcome) {
        warnings.about(path, outcome + ": " + reason + ".", details);
    }
}
