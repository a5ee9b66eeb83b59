package dev.belljar.sandboxfusion;

import dev.belljar.core.ByteSize;
import dev.belljar.run.RunResult;
import java.util.Optional;

/** The Bash scripts that compile a C++ program and start it, as SandboxFusion does. No caller's text is in them. */
final class Cpp {
    static final String SOURCE = ".main.cpp";
    static final String BINARY = "test";
    static final ByteSize LARGEST_BINARY = ByteSize.mebibytes(16);

    /** Never one of g++'s own. */
    private static final int NO_COMPILER = 127;

    static final String COMPILE = """
        command -v g++ >/dev/null || exit %d
        libraries=(-lpthread)
        [[ -e $(g++ -print-file-name=libssl.so) ]] && libraries+=(-lssl -lcrypto)
        exec g++ -std=c++17 %s -o %s "${libraries[@]}"
        """.formatted(NO_COMPILER, SOURCE, BINARY);

    static final String START = "exec ./" + BINARY;

    private Cpp() {}

    /** What to tell the caller, if the image could not compile anything. */
    static Optional<String> missing(RunResult compiling) {
        return compiling.exitCode() != NO_COMPILER
                ? Optional.empty()
                : Optional.of(
                        "The image " + compiling.image() + " has no g++, so C++ cannot be compiled. The operator can"
                                + " run `belljar image build toolbox`, and then restart Belljar with `--image toolbox`.");
    }
}
