package dev.belljar.run;

import static java.util.Map.entry;

import dev.belljar.image.Recipe;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Which package supplies a module or a command. Outside the toolbox and these tables, the name is taken to be the same. */
final class PackageNames {
    enum Manager {
        PIP,
        NPM,
        APT
    }

    record Wanted(Manager manager, String name) {}

    private static final String UNKNOWN = "PACKAGE";
    private static final Pattern DEBIAN_NAME = Pattern.compile("[a-z0-9][a-z0-9.+-]+");

    private static final Map<String, String> BY_MODULE = Map.ofEntries(
            entry("attr", "attrs"),
            entry("Bio", "biopython"),
            entry("Crypto", "pycryptodome"),
            entry("cv2", "opencv-python-headless"),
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
            entry("sklearn", "scikit-learn"),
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
            entry("rg", "ripgrep"),
            entry("Rscript", "r-base-core"),
            entry("rsvg-convert", "librsvg2-bin"),
            entry("xelatex", "texlive-xetex"),
            entry("xmllint", "libxml2-utils"),
            entry("xz", "xz-utils"));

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

    private PackageNames() {}

    static boolean canBeHad(Lack lack) {
        return lack.kind() != Lack.Kind.PYTHON_MODULE || !NOT_PACKAGES.contains(lack.name());
    }

    static Wanted of(Lack lack) {
        String name = lack.name().isEmpty() ? UNKNOWN : lack.name();
        return switch (lack.kind()) {
            case PYTHON_MODULE ->
                new Wanted(
                        Manager.PIP,
                        Recipe.toolbox().pythonModules().getOrDefault(name, BY_MODULE.getOrDefault(name, name)));
            case PIP_INSTALL -> new Wanted(Manager.PIP, name);
            case NODE_PACKAGE, NPM_INSTALL -> new Wanted(Manager.NPM, name);
            case COMMAND, APT_INSTALL ->
                new Wanted(
                        Manager.APT,
                        BY_COMMAND.getOrDefault(name, DEBIAN_NAME.matcher(name).matches() ? name : UNKNOWN));
        };
    }
}
