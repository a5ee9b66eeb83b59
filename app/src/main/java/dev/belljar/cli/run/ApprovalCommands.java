package dev.belljar.cli.run;

import dev.belljar.Belljar;
import dev.belljar.approval.Approval;
import dev.belljar.approval.Approver;
import dev.belljar.approval.Decision;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.Terminal;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A person's side of confirmation. Whoever can open the data directory answers for every account. */
public final class ApprovalCommands {
    private static final String ID = "As in the refusal, or in `belljar approvals`.";

    private ApprovalCommands() {}

    @Command(name = "approvals", description = "Shows each call that waits for a person's answer, with its code.")
    public static final class Pending extends EngineCommand {
        @Override
        public int run(Belljar belljar, Settings settings) {
            var pending = belljar.approvals().pending(Approver.OPERATOR);
            pending.forEach(ApprovalCommands::show);
            Diagnostics.say(
                    pending.isEmpty()
                            ? "No call is waiting in " + settings.get(Options.DATA) + "."
                            : pending.size() + " waiting. Answer with `belljar approve ID` or `belljar deny ID`.");
            return 0;
        }
    }

    @Command(
            name = "approve",
            description = "Shows a waiting call, and lets its caller make it once. At a terminal it asks first.")
    public static final class Approve extends EngineCommand {
        @Parameters(paramLabel = "ID", description = ID)
        private String id = "";

        @Option(names = "--session", description = "Also covers the later calls of that Python session, in any mode.")
        private boolean forSession;

        @Option(
                names = {"-y", "--yes"},
                description = "Does not ask.")
        private boolean yes;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var approvals = belljar.approvals();
            var approval = approvals.pending(Approver.OPERATOR, id);
            show(approval);
            if (!yes && !agrees(forSession && approval.proposal().inSession())) {
                Diagnostics.say("Not approved. `belljar deny " + id + "` tells the caller so.");
                return 1;
            }
            var decision = approvals.approve(Approver.OPERATOR, id, forSession);
            if (forSession && decision != Decision.SESSION) {
                Diagnostics.say("This call is in no Python session, so --session does nothing.");
            }
            System.out.println("Approved " + id + (decision == Decision.SESSION ? " for its session" : " once")
                    + ". Its caller can repeat the call now.");
            return 0;
        }

        /** The id usually comes from a model, with its own account of the code. This is the first sight of the real one. */
        private static boolean agrees(boolean forSession) {
            if (!Terminal.isInteractive()) {
                return true;
            }
            String answer = Objects.requireNonNull(System.console())
                    .readLine(forSession ? "Approve this and the session's later calls? [y/N] " : "Approve? [y/N] ");
            return Objects.requireNonNullElse(answer, "").strip().matches("(?i)y|yes");
        }
    }

    @Command(name = "deny", description = "Refuses a waiting call, or takes back an approval that has not been used.")
    public static final class Deny extends EngineCommand {
        @Parameters(paramLabel = "ID", description = ID)
        private String id = "";

        @Override
        public int run(Belljar belljar, Settings settings) {
            belljar.approvals().deny(Approver.OPERATOR, id);
            System.out.println("Denied " + id + ".");
            return 0;
        }
    }

    private static void show(Approval approval) {
        long left = Duration.between(Instant.now(), approval.expiresAt()).toSeconds();
        System.out.println("Approval " + approval.id() + ", which expires in " + Math.max(0, left) + " s\n"
                + approval.proposal().shown() + "\n");
        if (System.out.checkError()) {
            throw new BelljarException(ErrorCode.INTERNAL, "The call could not be shown. Nothing was changed.");
        }
    }
}
