package dev.belljar.runtime;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Python libraries that are worth importing before a call arrives, and which programs get them that way. */
final class Libraries {
    /** The modules of each library. A later library needs the first. */
    static final List<List<String>> MODULES = List.of(
            List.of("numpy", "numpy.random"),
            List.of("pandas"),
            List.of("matplotlib", "matplotlib.pyplot", "matplotlib.backends.backend_agg"));

    /** Those, and what belljar_cells/shell.py and the usual magics import. */
    static final List<List<String>> FOR_SESSIONS = Stream.concat(
                    MODULES.stream(),
                    Stream.of(List.of(
                            "IPython",
                            "IPython.display",
                            "IPython.core.magics.execution",
                            "IPython.core.magics.osm",
                            "IPython.core.magics.pylab")))
            .toList();

    /** No more, since every command of a sandbox that lasts is a fork too, and since it can install other versions. */
    static final List<List<String>> FOR_CONTEXTS = List.of(FOR_SESSIONS.getLast());

    private static final Pattern NEEDS_IPYTHON = Pattern.compile("(?m)^[!%]|IPython");

    /** They, and what is built on them. Any other program is spared the larger fork. */
    private static final List<String> NAMES =
            List.of("numpy", "pandas", "matplotlib", "pylab", "seaborn", "scipy", "sklearn", "statsmodels");

    /** Signs that a program arranges how an import will go, for which it would be too late. */
    private static final Pattern ARRANGES_IMPORTS = Pattern.compile(String.join(
            "|",
            // Variables that the libraries read as they load.
            "\\b(?:MPL|MATPLOTLIB|NPY_|NUMPY_|PANDAS_|OPENBLAS_|OMP_|MKL_|XDG_)[A-Z]|NUM_THREADS",
            // It may install another version.
            "\\bpip\\b",
            // It may write a module or a settings file of its own, or look for one elsewhere.
            "\\.py['\"]|matplotlibrc|stylelib|\\bsys\\.(?:path|meta_path)\\b"));

    private Libraries() {}

    static boolean suit(String code, boolean session) {
        return (NAMES.stream().anyMatch(code::contains)
                        || (session && NEEDS_IPYTHON.matcher(code).find()))
                && !ARRANGES_IMPORTS.matcher(code).find();
    }
}
