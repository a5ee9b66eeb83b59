package dev.belljar.tool.code;

import dev.belljar.core.Caller;
import dev.belljar.run.Job;
import dev.belljar.run.Runner;
import dev.belljar.runtime.Figures;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Attesting;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.ImageText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.Tool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolSpec;
import java.util.List;

/** One run, nothing kept. */
public final class CodeSandboxTool implements Tool {
    private static final String USAGE = """
        Runs a Python, JavaScript (Node.js) or Bash program in a fresh sandbox, and returns what it printed. Use it to \
        calculate, to check code and to transform text.
        Nothing is kept between calls, so send a whole program each time, and pass data in `stdin`. It has \
        none of the user's files, and returns no pictures. The working directory /tmp is writable. JavaScript may use \
        require, import and top-level await.""";

    private final Runner runner;
    private final CallLimits limits;
    private final CodeParameters parameters;

    public CodeSandboxTool(Runner runner, CallLimits limits) {
        this.runner = runner;
        this.limits = limits;
        this.parameters = CodeParameters.oneShot(limits);
    }

    @Override
    public String name() {
        return ToolNames.CODE_SANDBOX;
    }

    @Override
    public String title() {
        return "Run code in a fresh sandbox";
    }

    @Override
    public String description(Caller caller) {
        var sandbox = limits.oneShot();
        String bounds = "Limits: %s of memory, %d processes.".formatted(sandbox.memory(), sandbox.processes());
        return ImageText.paragraphs(USAGE, bounds, new ImageText(runner).all());
    }

    @Override
    public ToolSpec.Hints hints() {
        // Whatever the code does, it changes nothing outside a sandbox that is then thrown away.
        return new ToolSpec.Hints(true, false, true);
    }

    @Override
    public List<Parameter<?>> parameters() {
        return Attesting.after(parameters.all());
    }

    @Override
    public Class<RunReply> replyType() {
        return RunReply.class;
    }

    @Override
    public RunReply call(Arguments arguments, ToolCall call) {
        var job = new Job(limits.oneShotProfile(parameters.language(arguments)), parameters.program(arguments, call));
        var result = Attesting.run(
                name(),
                parameters.code(arguments),
                arguments,
                call,
                order -> runner.run(order, job, call.listener(), call.cancellation()));
        return new RunReply(
                result.run().warnedOf(Figures.warnIfShownBy(parameters.code(arguments))),
                result.receipt().orElse(null));
    }
}
