package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.project.Project;
import dev.belljar.project.Projects;
import dev.belljar.testgen.TestGenerator;
import java.util.List;

final class GenerateTestsTool extends ProjectTool {
    GenerateTestsTool(TestGenerator generator, Projects projects, CallLimits limits) {
        super(projects, Catalogue.GENERATE_TESTS, "Generate pytest tests", READS, RunReply.class);
    }

    @Override
    public String description(Caller caller) {
        return "Generates pytest tests for a Python file of the project.";
    }

    @Override
    List<Parameter<?>> ownParameters() {
        return List.of();
    }

    @Override
    Reply call(Project project, Arguments arguments, Call call) {
        throw new UnsupportedOperationException();
    }
}
