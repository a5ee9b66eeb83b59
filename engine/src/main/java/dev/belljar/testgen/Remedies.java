package dev.belljar.testgen;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.image.ImageName;
import dev.belljar.run.RunResult;

/** What to do about a Python package that the image lacks, which depends on the kind of image. */
final class Remedies {
    private static final String TOOLBOX = " `belljar image build toolbox` makes an image that has it.";

    private Remedies() {}

    static NotConfiguredException noPytest(RunResult run) {
        return new NotConfiguredException(
                Reason.INTERPRETER_MISSING,
                "The image " + run.image() + " has no pytest, which must run each test before it is returned.",
                pytest(run));
    }

    /** A sentence to follow the message, if that tells of a missing module. */
    static String forImport(String message, RunResult run) {
        if (!message.contains("No module named ")) {
            return "";
        }
        return (message.endsWith(".") ? "" : ".")
                + " The sandbox has only the project's files and the packages of the image " + run.image() + ". "
                + (run.image().equals(ImageName.HOST)
                        ? "`--python VENV/bin/python` gives it those of a venv."
                        : "`belljar image build mine --pip PACKAGE` makes an image with more, for `--image mine`.");
    }

    private static String pytest(RunResult run) {
        if (run.image().equals(ImageName.HOST)) {
            return "Install it for the system's Python (the package is usually python3-pytest), or in a venv that"
                    + " --python names: `VENV/bin/python -m pip install pytest`." + TOOLBOX;
        }
        return (run.image().startsWith("/")
                        ? "Install it in that root folder, or name another image with --image."
                        : "Derive an image with `RUN python3 -m pip install pytest`, and name it with --image.")
                + TOOLBOX;
    }
}
