package dev.belljar.run;

import static java.util.Map.entry;

import dev.belljar.image.Recipe;
import java.util.Map;
import java.util.Set;

/**
 * Which package supplies a module or a command. A module that is in no table is taken to be named like its package. Such
 * a command gets no advice, since it is more often a slip, or a line of output that was run.
 */
final class PackageNames {
    enum Manager {
        PIP,
        NPM,
        APT
    }

    record Wanted(Manager manager, String name) {}

    private static final String UNKNOWN = "PACKAGE";
    private static final String UV = "uv";

    private static final Map<String, String> BY_MODULE = Map.ofEntries(
            entry("attr", "attrs"),
            entry("Bio", "biopython"),
            entry("Crypto", "pycryptodome"),
            entry("dotenv", "python-dotenv"),
            entry("fitz", "pymupdf"),
            entry("fpdf", "fpdf2"),
            entry("git", "GitPython"),
            entry("google", UNKNOWN),
            entry("jwt", "PyJWT"),
            entry("magic", "python-magic"),
            entry("mpl_toolkits", "matplotlib"),
            entry("odf", "odfpy"),
            entry("OpenSSL", "pyOpenSSL"),
            entry("pdfminer", "pdfminer.six"),
            entry("pkg_resources", "setuptools"),
            entry("pylab", "matplotlib"),
            entry("ruamel", "ruamel.yaml"),
            entry("serial", "pyserial"),
            entry("skimage", "scikit-image"),
            entry("z3", "z3-solver"));

    private static final Map<String, String> BY_COMMAND = Map.ofEntries(
            entry("go", "golang-go"),
            entry("java", "default-jdk-headless"),
            entry("javac", "default-jdk-headless"),
            entry("lua", "lua5.4"),
            entry("magick", UNKNOWN),
            entry("pdflatex", "texlive-latex-base"),
            entry("php", "php-cli"),
            entry("ps", "procps"),
            entry("mvn", "maven"),
            entry("nc", "netcat-openbsd"),
            entry("ninja", "ninja-build"),
            entry("psql", "postgresql-client"),
            entry("Rscript", "r-base-core"),
            entry("rsvg-convert", "librsvg2-bin"),
            entry("xelatex", "texlive-xetex"),
            entry("xmllint", "libxml2-utils"),
            entry("xxd", "xxd"));

    private static final Set<String> NAMED_LIKE_THEIR_PACKAGE = Set.of("""
            ant autoconf automake bison cargo clang cowsay emacs flex fzf gdb gfortran ghc gradle hexedit htop
            inkscape latexmk less lsof lz4 meson nano nasm ocaml octave parallel pkg-config plantuml pngquant rsync ruby
            rustc scala shellcheck socat strace tmux valgrind vim wget yq zsh""".split("\\s+"));

    /** Parts of another Python or another system. Whatever a registry has under such a name is a stranger's. */
    private static final Set<String> NOT_PACKAGES = Set.of(
            "ConfigParser",
            "Queue",
            "StringIO",
            "Tkinter",
            "cPickle",
            "cgi",
            "distutils",
            "imp",
            "msvcrt",
            "tkinter",
            "turtle",
            "urllib2",
            "winreg",
            "winsound");

    /** What a project calls its own modules. */
    private static final Set<String> OWN_MODULES = Set.of(
            "app",
            "common",
            "config",
            "helper",
            "helpers",
            "lib",
            "main",
            "models",
            "solution",
            "src",
            "tests",
            "util",
            "utils");

    private PackageNames() {}

    static boolean canBeHad(MissingPackage missing) {
        String name = missing.name();
        return switch (missing.kind()) {
            case PYTHON_MODULE -> !NOT_PACKAGES.contains(name) && !OWN_MODULES.contains(name);
            case COMMAND ->
                BY_COMMAND.containsKey(name)
                        || name.equals(UV)
                        || NAMED_LIKE_THEIR_PACKAGE.contains(name)
                        || Recipe.toolbox().commands().contains(name);
            case NODE_PACKAGE, PIP_INSTALL, NPM_INSTALL, APT_INSTALL -> true;
        };
    }

    static Wanted of(MissingPackage missing) {
        String name = missing.name().isEmpty() ? UNKNOWN : missing.name();
        return switch (missing.kind()) {
            case PYTHON_MODULE ->
                new Wanted(
                        Manager.PIP,
                        Recipe.toolbox().pythonModules().getOrDefault(name, BY_MODULE.getOrDefault(name, name)));
            case PIP_INSTALL -> new Wanted(Manager.PIP, name);
            case NODE_PACKAGE, NPM_INSTALL -> new Wanted(Manager.NPM, name);
            case COMMAND, APT_INSTALL ->
                new Wanted(name.equals(UV) ? Manager.PIP : Manager.APT, BY_COMMAND.getOrDefault(name, name));
        };
    }
}
