package dev.belljar.tool;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.admission.Admission;
import dev.belljar.approval.Approvals;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.egress.Gateway;
import dev.belljar.lasting.ShellSessions;
import dev.belljar.record.IdempotentCalls;
import dev.belljar.replica.Owned;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.run.PictureScaler;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Language;
import dev.belljar.session.Sessions;
import dev.belljar.testgen.TestGenerator;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.DraftReplies;
import dev.belljar.tool.api.ImageText;
import dev.belljar.tool.api.Tool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.api.ToolSpec;
import dev.belljar.tool.code.CodeExecuteTool;
import dev.belljar.tool.code.CodeSandboxTool;
import dev.belljar.tool.code.GenerateTestsTool;
import dev.belljar.tool.code.PythonTool;
import dev.belljar.tool.code.ShellTool;
import dev.belljar.tool.files.FileDeleteTool;
import dev.belljar.tool.files.FileEditTool;
import dev.belljar.tool.files.FileListTool;
import dev.belljar.tool.files.FileReadTool;
import dev.belljar.tool.files.FileRestoreTool;
import dev.belljar.tool.files.FileVersionsTool;
import dev.belljar.tool.files.FileWriteTool;
import dev.belljar.tool.files.RunListTool;
import dev.belljar.tool.files.RunRedoTool;
import dev.belljar.tool.files.RunUndoTool;
import dev.belljar.workspace.Projects;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The tools, with the one validation that every way in shares. Safe for use by many threads, virtual ones too. */
public final class Catalogue {
    private final List<Tool> tools;
    private final ConfirmedTool patientPython;
    private final Runner runner;
    private final Sessions sessions;
    private final ShellSessions shells;
    private final Admission admission;
    private final IdempotentCalls retries;
    private final Projects projects;
    private final CallLimits limits;
    private final Gateway gateway;

    /** @param asks false if no call needs confirmation */
    public Catalogue(
            Runner runner,
            Projects projects,
            Sessions sessions,
            ShellSessions shells,
            Approvals approvals,
            Admission admission,
            IdempotentCalls retries,
            TestGenerator generator,
            Gateway gateway,
            boolean asks,
            CallLimits limits) {
        this.gateway = gateway;
        this.tools = List.of(
                new NetworkedTool(new CodeSandboxTool(runner, limits), gateway),
                new NetworkedTool(new CodeExecuteTool(runner, projects, limits), gateway),
                new NetworkedTool(
                        new ConfirmedTool(
                                new PythonTool(
                                        runner,
                                        projects,
                                        sessions,
                                        limits,
                                        sessions.limits().maxTimeout()),
                                approvals,
                                asks),
                        gateway),
                new NetworkedTool(
                        new ConfirmedTool(new ShellTool(runner, projects, shells, limits), approvals, asks), gateway),
                new FileListTool(projects),
                new FileReadTool(runner, projects, limits),
                new FileWriteTool(projects),
                new FileEditTool(projects),
                new FileDeleteTool(projects),
                new FileVersionsTool(projects),
                new FileRestoreTool(projects),
                new RunListTool(projects),
                new RunUndoTool(projects, false),
                new RunRedoTool(projects),
                new GenerateTestsTool(generator, projects, limits));
        this.patientPython = new ConfirmedTool(
                new PythonTool(runner, projects, sessions, limits, limits.maxTimeout()), approvals, asks);
        this.runner = runner;
        this.sessions = sessions;
        this.shells = shells;
        this.admission = admission;
        this.retries = retries;
        this.projects = projects;
        this.limits = limits;
    }

    public List<String> names() {
        return tools.stream().map(Tool::name).toList();
    }

    /** False if no call needs confirmation. */
    public boolean asks() {
        return patientPython.asks();
    }

    /** What the caller can pass as {@code project}, with the default first. Any other name makes a new project. */
    public List<String> projectNames(Caller caller) {
        return Stream.concat(Stream.of(Projects.DEFAULT), projects.names(caller).stream())
                .distinct()
                .toList();
    }

    /** As the account {@code local} sees them. */
    public List<ToolSpec> specs() {
        return specs(Caller.LOCAL);
    }

    /** Describes the tools as they are now: the texts change when a back end becomes usable. */
    public List<ToolSpec> specs(Caller caller) {
        return tools.stream().map(tool -> tool.spec(caller)).toList();
    }

    /** A bound for a whole request that the longest texts of a call fit in, however they are escaped. */
    public ByteSize maxRequestSize() {
        int longestEscape = 6;
        long texts = Math.max(limits.code().bytes() + limits.stdin().bytes(), FileWriteTool.MAX_CONTENT.bytes());
        return new ByteSize(longestEscape * texts + ByteSize.kibibytes(512).bytes());
    }

    /**
     * Checks the arguments and calls the tool, blocking until it is done.
     *
     * @throws BelljarException if the call is refused or Belljar fails; send its {@code toJson()} to the caller
     */
    public ToolReply call(String name, JsonNode arguments, ToolCall call) {
        return call(tools, name, arguments, call);
    }

    ToolReply call(List<Tool> offered, String name, JsonNode arguments, ToolCall call) {
        count(call);
        var tool = named(offered, name);
        var checked = Arguments.check(tool.parameters(), arguments);
        return refundedIfElsewhere(call, () -> tool.call(checked, call));
    }

    /**
     * The same, unless the caller has made this call with this key before: then it gives that call's reply.
     *
     * @param impatience ends the wait for that call, if it is still running
     */
    public IdempotentCalls.Outcome callOnce(
            String name, JsonNode arguments, ToolCall call, String key, Cancellation impatience) {
        count(call);
        var tool = named(name);
        var checked = Arguments.check(tool.parameters(), arguments);
        return refundedIfElsewhere(call, () -> once(tool, checked, arguments, call, key, impatience));
    }

    /** What the call is for, if that lives in one replica. Empty too if it is misnamed, which any replica can say. */
    public Optional<Owned> owned(String name, JsonNode arguments, Caller caller) {
        try {
            if (name.equals(ToolNames.SHELL)) {
                return ShellTool.session(arguments).map(id -> shells.owned(caller, id));
            }
            return name.equals(ToolNames.PYTHON)
                    ? Optional.of(sessions.owned(caller, PythonTool.session(arguments)))
                    : Optional.empty();
        } catch (BelljarException e) {
            return Optional.empty();
        }
    }

    private void count(ToolCall call) {
        if (call.counted()) {
            admission.count(call.caller());
        }
    }

    /** The owner will count the call, and take the person's answer, again. */
    private <T> T refundedIfElsewhere(ToolCall call, Supplier<T> work) {
        try {
            return work.get();
        } catch (OwnedElsewhere e) {
            if (call.counted()) {
                admission.refund(call.caller());
            }
            call.person().giveBack();
            throw e;
        }
    }

    private IdempotentCalls.Outcome once(
            Tool tool, Arguments checked, JsonNode arguments, ToolCall call, String key, Cancellation impatience) {
        String name = tool.name();
        var request =
                Json.object().put("tool", name).put("attest", call.attest()).set("arguments", arguments);
        var outcome = retries.once(
                call.caller(),
                key,
                request,
                impatience,
                claim -> tool.call(checked, call.under(claim)).toJson());
        return new IdempotentCalls.Outcome(DraftReplies.complete(name, outcome.reply()), outcome.replayed());
    }

    /** The session tool with the time limit of the other tools, for a list in which it stands in for them. */
    ConfirmedTool patientPython() {
        return patientPython;
    }

    Tool undoOrRedo() {
        return new RunUndoTool(projects, true);
    }

    boolean allowsFullMode() {
        return sessions.limits().allowFull();
    }

    Gateway gateway() {
        return gateway;
    }

    ImageText image() {
        return new ImageText(runner);
    }

    PictureScaler scaler(String tool, ToolCall call) {
        return PictureScaler.queued(
                runner, limits.projectProfile(Language.PYTHON), call.order(tool), call.cancellation());
    }

    Tool named(String name) {
        return named(tools, name);
    }

    private static Tool named(List<Tool> offered, String name) {
        return offered.stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "There is no tool " + Arguments.quote(name) + ". The tools are: "
                                + String.join(
                                        ", ", offered.stream().map(Tool::name).toList()) + "."));
    }
}
