package dev.belljar.tool.code;

import dev.belljar.core.Caller;
import dev.belljar.sandbox.Language;
import dev.belljar.testgen.Assignment;
import dev.belljar.testgen.TestGenerator;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Pytest tests for a project's file, each of which has passed in a sandbox. */
public final class GenerateTestsTool extends ProjectTool {
    private static final int USUAL_TESTS = 3;
    private static final int MAX_TESTS = 50;

    private static final String USAGE = """
        Makes pytest tests for a Python file of the project. It runs the file's functions and methods in a sandbox, \
        searches for inputs that take every branch, and keeps the cases that best expose a change to the code. Every \
        test returned has been run there and passes. The image needs pytest, and the packages that the file imports.
        The tests pin what the code does today, bugs included, so check their values against what it should do. Read \
        the warnings: they name docstring examples that the code contradicts, and functions whose tests are few or \
        would not notice a constant result. Type hints, docstring examples and existing tests improve the inputs.
        Nothing is saved. To keep the tests, write them to the project's root with file_write, as test_NAME.py, \
        and run `python3 -m pytest` there.
        """;

    private static final Parameter<ProjectPath> SOURCE = Parameter.word(
                    "source_file", "The Python file, relative to the project, such as shop/rates.py.")
            .map(ProjectPath::parse)
            .asRequired();
    private static final Parameter<String> FUNCTION = Parameter.word(
            "function_name", "One function, or a method as Class.method. Leave it out for all of the file's.");
    private static final Parameter<Long> NUM_TESTS = numTests();

    private final TestGenerator generator;
    private final CallLimits limits;
    private final Parameter<Duration> timeout;

    public GenerateTestsTool(TestGenerator generator, Projects projects, CallLimits limits) {
        super(projects, ToolNames.GENERATE_TESTS, "Generate pytest tests", READS, GenerateTestsReply.class);
        this.generator = generator;
        this.limits = limits;
        this.timeout = CodeParameters.timeout(generator.defaultTimeout(), limits.maxTimeout());
    }

    @Override
    public String description(Caller caller) {
        return USAGE
                + generator
                        .modelHost()
                        .map(host -> "The file's source is sent to the operator's model endpoint at " + host
                                + ", which proposes more cases.")
                        .orElse("No model is asked, and the source is sent nowhere.");
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(SOURCE, FUNCTION, NUM_TESTS, timeout, CodeParameters.INPUTS);
    }

    @Override
    public GenerateTestsReply call(Project project, Arguments arguments, ToolCall call) throws IOException {
        var assignment = new Assignment(
                project,
                arguments.get(SOURCE),
                // Models send an empty string for an argument that they mean to leave out.
                arguments.find(FUNCTION).map(String::strip).filter(name -> !name.isEmpty()),
                arguments.find(NUM_TESTS).map(Long::intValue).orElse(USUAL_TESTS),
                arguments.find(CodeParameters.INPUTS),
                arguments.find(timeout).orElse(generator.defaultTimeout()));
        return new GenerateTestsReply(generator.generate(
                assignment, call.order(name()), limits.projectProfile(Language.PYTHON), call.cancellation()));
    }

    private static Parameter<Long> numTests() {
        var parameter = Parameter.integer("num_tests", 1, MAX_TESTS, "How many tests to make for each function.");
        parameter.schema().put("default", USUAL_TESTS);
        return parameter;
    }
}
