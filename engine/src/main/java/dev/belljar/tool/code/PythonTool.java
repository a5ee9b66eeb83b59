package dev.belljar.tool.code;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.approval.Proposal;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.egress.Access;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Language;
import dev.belljar.session.CallPlan;
import dev.belljar.session.SessionMode;
import dev.belljar.session.SessionRequest;
import dev.belljar.session.Sessions;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.Confirmable;
import dev.belljar.tool.api.ImageText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.SourceText;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolSpec;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.PathSelection;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** A call to a live Python session. */
public final class PythonTool implements Confirmable {
    static final String CHANGED_MEANWHILE =
            "The session ended or changed while this call waited, so its confirmation no longer holds."
                    + " Nothing was run. Send the call again.";

    public static final String USAGE = """
        Runs Python in a live session, like a notebook: variables and imports stay from call to call, and \
        a last expression is shown. After a timeout or a crash the session is rolled back to just before that call. Send \
        %vars, %undo or %help alone to inspect or rewind it.""";
    public static final String RESTRICTED = """
        mode "restricted" is for calculation. It has no files or network, imports only math, random, re, json, datetime, collections, \
        itertools, statistics and their like (and numpy, pandas and scipy where installed), and stops at 100,000 passes of \
        a loop, 100 nested calls and 10,000 items in a list, dict or set.""";
    public static final String WORK = """
        The working directory /work (or /mnt/data) holds the project's files and lasts like a plain folder. Figures and \
        pictures, shown or saved, come back to you.""";

    private static final String FULL = "mode \"full\" is for files, charts and any import. " + WORK
            + " Passing \"full\" upgrades a session and keeps its variables.";

    private static final Parameter<Boolean> PERSISTENT =
            Parameter.flag("persistent", true, "false runs in an empty namespace and keeps no variable.");
    private static final Parameter<String> SESSION =
            Parameter.word("session_id", "Names the session. Leave it out for \"" + Sessions.DEFAULT + "\".");
    private static final Parameter<SessionMode> MODE = Parameter.choice(
            "mode",
            List.of("restricted", "full"),
            "Leave it out for the session's own.",
            name -> Arrays.stream(SessionMode.values())
                    .filter(mode -> mode.wireName().equals(name))
                    .findFirst());
    private static final Parameter<String> PROJECT =
            Parameter.word("project", "In full mode, the project's name. Leave it out for the session's own.");
    private static final Parameter<PathSelection> INPUTS = CodeParameters.files(
            "input_files",
            "The paths, folders or globs to keep in /work. Leave it out for the session's own, at first the whole project.");

    private final Runner runner;
    private final Projects projects;
    private final Sessions sessions;
    private final Duration usualTimeout;
    private final Parameter<String> code;
    private final Parameter<Duration> timeout;

    /** @param longest the time limit that a call may ask for */
    public PythonTool(Runner runner, Projects projects, Sessions sessions, CallLimits limits, Duration longest) {
        this.runner = runner;
        this.projects = projects;
        this.sessions = sessions;
        this.usualTimeout = Collections.min(
                List.of(limits.defaultTimeout(), sessions.limits().maxTimeout()));
        this.code = Parameter.text("code", limits.code(), "One cell.").asRequired();
        this.timeout = CodeParameters.timeout(usualTimeout, longest);
    }

    @Override
    public String name() {
        return ToolNames.PYTHON;
    }

    @Override
    public String title() {
        return "Run Python in a live session";
    }

    @Override
    public String description(Caller caller) {
        var limits = sessions.limits();
        String bounds = "A new session is \"%s\" unless `mode` says otherwise, and ends after %s without a call."
                .formatted(limits.usualMode().wireName(), Text.of(limits.idle()));
        return ImageText.paragraphs(
                USAGE,
                RESTRICTED,
                limits.allowFull() ? FULL : "mode \"full\" is turned off here.",
                bounds,
                new ImageText(runner).python());
    }

    @Override
    public ToolSpec.Hints hints() {
        return ProjectTool.REPLACES;
    }

    @Override
    public List<Parameter<?>> parameters() {
        return List.of(code, timeout, PERSISTENT, SESSION, MODE, PROJECT, INPUTS);
    }

    @Override
    public Class<PythonReply> replyType() {
        return PythonReply.class;
    }

    @Override
    public PythonReply call(Arguments arguments, ToolCall call) {
        return run(request(arguments, call, false), _ -> {}, call);
    }

    @Override
    public Prepared prepare(Arguments arguments, ToolCall call) {
        var request = request(arguments, call, false);
        var plan = sessions.plan(call.caller(), request);
        var proposal = propose(call.caller(), request, plan);
        return new Prepared(proposal, plan.trusted(), consent -> {
            Consumer<CallPlan> lastCheck = now -> {
                if (consent == Consent.EARLIER
                        ? !now.trusted()
                        : !proposal.equals(propose(call.caller(), request, now))) {
                    throw new BelljarException(ErrorCode.CONFLICT, CHANGED_MEANWHILE);
                }
            };
            return run(request(arguments, call, consent == Consent.THIS_AND_LATER_CALLS), lastCheck, call);
        });
    }

    /** Checks no other argument. */
    public static String session(JsonNode given) {
        return session(Arguments.check(List.of(SESSION), Json.object().set(SESSION.name(), given.get(SESSION.name()))));
    }

    private static String session(Arguments arguments) {
        return arguments.find(SESSION).orElse(Sessions.DEFAULT);
    }

    private PythonReply run(SessionRequest request, Consumer<CallPlan> lastCheck, ToolCall call) {
        return PythonReply.of(sessions.call(call.caller(), request, lastCheck, call.listener(), call.cancellation()));
    }

    private Proposal propose(Caller caller, SessionRequest request, CallPlan plan) {
        var details = Json.object().put("session_id", request.sessionId());
        if (!request.persistent()) {
            details.put("persistent", false);
        }
        details.put("mode", plan.mode().wireName());
        plan.project()
                .ifPresent(name ->
                        details.setAll(ConfirmationDetails.files(name, projects.open(caller, name), plan.inputs())));
        if (plan.project().isEmpty()) {
            request.project().ifPresent(name -> details.put("project, unused in this mode", name));
            request.inputs()
                    .ifPresent(inputs -> details.put(
                            "input_files, unused in this mode", inputs.texts().toString()));
        }
        details.setAll(ConfirmationDetails.timeout(request.timeout()));
        details.setAll(ConfirmationDetails.network(
                plan.mode() == SessionMode.FULL ? request.order().access() : Access.NONE));
        return new Proposal(caller, name(), request.code(), details, request.persistent());
    }

    private SessionRequest request(Arguments arguments, ToolCall call, boolean trust) {
        return new SessionRequest(
                call.order(name()).withCode(arguments.get(code)),
                session(arguments),
                SourceText.tidy(code.name(), Language.PYTHON, arguments.get(code)),
                arguments.find(timeout).orElse(usualTimeout),
                arguments.find(PERSISTENT).orElse(true),
                arguments.find(MODE),
                arguments.find(PROJECT),
                arguments.find(INPUTS),
                trust);
    }
}
