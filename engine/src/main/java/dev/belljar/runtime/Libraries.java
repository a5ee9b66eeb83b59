package dev.belljar.runtime;

import java.util.List;
import java.util.regex.Pattern;

/** The Python libraries that are worth importing before a call arrives, and which programs get them that way. */
final class Libraries {
    /** The modules of each library. A later library needs the first. */
    static final List<List<String>> MODULES = List.of(
            List.of("numpy", "numpy.random"),
            List.of("pandas"),
            List.of("matplotlib", "matplotlib.pyplot", "matplotlib.backends.backend_agg"));

    /** They, and what is built on them. Any other program is spared the larger fork. */
    private static final List<String> NAMES =
            List.of("numpy", "pandas", "matplotlib", "pylab", "seaborn", "scipy", "sklearn");

    /** Signs that a program arranges how an import will go, for which it would be too late. */
    private static final Pattern ARRANGES_IMPORTS = Pattern.compile(String.join(
            "|",
            // Variables that the libraries read as they load.
            "\\b(?:MPL|MATPLOTLIB|NPY_|NUMPY_|PANDAS_|OPENBLAS_|OMP_|MKL_|XDG_)[A-Z]|NUM_THREADS",
            // It may write a module or a settings file of its own, or look for one elsewhere.
            "\\.py['\"]|matplotlibrc|stylelib|\\bsys\\.(?:path|meta_path)\\b"));

    private Libraries() {}

    static boolean suit(String code) {
        return NAMES.stream().anyMatch(code::contains)
                && !ARRANGES_IMPORTS.matcher(code).find();
    }
}
