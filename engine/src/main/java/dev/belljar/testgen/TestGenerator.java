package dev.belljar.testgen;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.TestgenOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.record.RunOrder;
import dev.belljar.run.Job;
import dev.belljar.run.ProjectWork;
import dev.belljar.run.RunResult;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Profile;
import dev.belljar.workspace.path.PathSelection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Has tests made for a project's file. Making this touches nothing. */
public final class TestGenerator {
    private static final Duration USUAL_TIMEOUT = Duration.ofSeconds(45);
    private static final PathSelection PYTHON_FILES = PathSelection.of(List.of("**/*.py"));

    private final Runner runner;
    private final Duration defaultTimeout;
    private final Optional<Model> model;

    /** Refuses settings that contradict each other. */
    public TestGenerator(Runner runner, Settings settings) {
        var longest = settings.get(Options.MAX_TIMEOUT);
        this.runner = runner;
        this.defaultTimeout =
                settings.find(TestgenOptions.TIMEOUT).orElse(Collections.min(List.of(USUAL_TIMEOUT, longest)));
        if (defaultTimeout.compareTo(longest) > 0) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "testgen-timeout cannot be longer than max-timeout.");
        }
        this.model = settings.find(TestgenOptions.MODEL_URL).map(url -> new Model(new ChatEndpoint(url, settings)));
    }

    public Duration defaultTimeout() {
        return defaultTimeout;
    }

    /** The host that source files are sent to, if the operator has set a model. */
    public Optional<String> modelHost() {
        return model.map(Model::host);
    }

    /**
     * Blocks until the tests have passed in a sandbox of that profile. The project is left as it was.
     *
     * @throws IOException only from reading the source
     */
    public GeneratedTests generate(Assignment assignment, RunOrder order, Profile profile, Cancellation cancellation)
            throws IOException {
        requireSource(assignment);
        var warnings = new ArrayList<String>();
        List<SuggestedCase> proposals = List.of();
        try {
            if (model.isPresent()) {
                proposals = model.get().propose(assignment, cancellation);
            }
        } catch (ModelFailure e) {
            warnings.add("The model " + e.getMessage() + ", so these tests come from the search alone.");
        }
        var job = new Job(profile, SearchProgram.of(assignment, proposals));
        RunResult run;
        try {
            run = run(order, job, assignment, assignment.inputs().orElse(PathSelection.ALL), cancellation);
        } catch (BelljarException e) {
            if (e.code() != ErrorCode.TOO_LARGE || assignment.inputs().isPresent() || cancellation.hasBegun()) {
                throw e;
            }
            warnings.add("The project is too large to mirror, so the sandbox got only its Python files."
                    + " If the code reads others, name them all in input_files.");
            run = run(order, job, assignment, PYTHON_FILES, cancellation);
        }
        return SearchReply.read(run, warnings);
    }

    private RunResult run(
            RunOrder order, Job job, Assignment assignment, PathSelection others, Cancellation cancellation) {
        var inputs =
                PathSelection.of(Stream.concat(Stream.of(assignment.source().toString()), others.texts().stream())
                        .toList());
        var work = ProjectWork.readOnly(assignment.project(), inputs);
        return runner.run(order, job, work, OutputListener.NONE, cancellation).run();
    }

    /** A listing, unlike a read, stores no version of a folder's file. */
    private static void requireSource(Assignment assignment) {
        String path = assignment.source().toString();
        var found = assignment.project().list(assignment.source(), Optional.empty(), false);
        if (found.items().isEmpty()) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    "The project has no file " + Text.quote(path)
                            + ", so nothing was run. file_list shows what is there.");
        }
        if (!path.endsWith(".py") || !found.items().getFirst().path().equals(path)) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The source_file " + Text.quote(path) + " must be one Python file, with a name that ends in .py.");
        }
    }
}
