package dev.belljar.run;

import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.egress.Access;
import dev.belljar.image.ImageName;
import dev.belljar.image.Recipe;
import dev.belljar.sandbox.Language;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Warnings for a run that failed for want of a module or a command. */
record Hints(String image, Access access, boolean inSession) {
    private static final String TOOLBOX = "toolbox";
    private static final String NEW_IMAGE = "mine";
    private static final int MAX_WARNINGS = 5;

    private static final Set<String> NEED_A_NETWORK = Set.of("ping", "ssh", "scp", "yt-dlp");

    /** Habits from other vendors' sandboxes and desktops, for which a package would not help. */
    private static final Map<String, String> OF_NO_USE = Map.of(
            "ace_tools", "Print the table instead.",
            "caas_jupyter_tools", "Print the table instead.",
            "docx2pdf", "Use `soffice --convert-to pdf FILE` instead.");

    /** What the toolbox has for the same job. */
    private static final Map<String, String> SIMILAR = Map.of(
            "chardet", "charset_normalizer",
            "fitz", "pdfplumber",
            "fpdf", "reportlab",
            "pdf2image", "the command pdftoppm",
            "pdfkit", "the command wkhtmltopdf",
            "PyPDF2", "pypdf",
            "weasyprint", "the command wkhtmltopdf");

    /** Without one of these, an error on the stdout of a run that succeeded is more likely from a file that it printed. */
    private static final Pattern ERRORS_ON_STDOUT = Pattern.compile("2>|\\|&|&>|pytest|subprocess|= *!");

    /** Under a shell the exit code is only that of the last command, and errors may have been sent to stdout. */
    List<String> of(Language language, String code, String stdout, String stderr, int exitCode) {
        boolean shell = language == Language.BASH || inSession;
        var onStdout = shell && (exitCode != 0 || ERRORS_ON_STDOUT.matcher(code).find())
                ? MissingPackage.in(stdout, true)
                : List.<MissingPackage>of();
        return of(Stream.concat(MissingPackage.in(stderr, shell || exitCode != 0).stream(), onStdout.stream()));
    }

    List<String> ofTraceback(String traceback) {
        return of(MissingPackage.in(traceback, true).stream());
    }

    private List<String> of(Stream<MissingPackage> lacks) {
        var told = new HashSet<PackageNames.Wanted>();
        return lacks.filter(missing -> PackageNames.canBeHad(missing) || needsANetwork(missing))
                // The installer's own words say why.
                .filter(missing -> !(isAnInstall(missing) && installer(missing).isPresent()))
                .filter(missing -> told.add(PackageNames.of(missing)))
                .limit(MAX_WARNINGS)
                .map(this::warning)
                .toList();
    }

    private static boolean needsANetwork(MissingPackage missing) {
        return missing.kind() == MissingPackage.Kind.COMMAND && NEED_A_NETWORK.contains(missing.name());
    }

    private static boolean isAnInstall(MissingPackage missing) {
        return missing.kind() == MissingPackage.Kind.PIP_INSTALL || missing.kind() == MissingPackage.Kind.NPM_INSTALL;
    }

    private static Optional<Registry> registry(PackageNames.Wanted wanted) {
        return switch (wanted.manager()) {
            case PIP -> Optional.of(Registry.PYPI).filter(_ -> !wanted.name().equals("pip"));
            case NPM -> Optional.of(Registry.NPM);
            case APT -> Optional.empty();
        };
    }

    /** The command that gets it, if this call could use one. */
    private Optional<String> installer(MissingPackage missing) {
        var wanted = PackageNames.of(missing);
        return registry(wanted)
                .filter(access.packages()::contains)
                .map(registry ->
                        (registry == Registry.NPM ? "npm" : inSession ? "%pip" : "pip") + " install " + wanted.name());
    }

    private String warning(MissingPackage missing) {
        if (needsANetwork(missing)) {
            return "The command " + missing.name() + " is not installed, and would be of no use: "
                    + (access.hasEgress()
                            ? "only a few hosts can be reached, through an HTTP proxy."
                            : "there is no network.");
        }
        if (missing.kind() == MissingPackage.Kind.PYTHON_MODULE && OF_NO_USE.containsKey(missing.name())) {
            return "The Python module " + missing.name() + " cannot work here. " + OF_NO_USE.get(missing.name());
        }
        if (missing.equals(new MissingPackage(MissingPackage.Kind.COMMAND, "magick")) && ImageName.isBuiltName(image)) {
            return "This is ImageMagick 6, which has no magick. Call convert, identify or mogrify.";
        }
        var similar = missing.kind() == MissingPackage.Kind.PYTHON_MODULE ? SIMILAR.get(missing.name()) : null;
        return problem(missing)
                + (similar == null ? "" : " Try " + similar + " instead.")
                + installer(missing)
                        .map(command -> " Get it with `" + command + "`.")
                        .orElseGet(() -> forTheUser(missing));
    }

    private String forTheUser(MissingPackage missing) {
        return (access.isNone() ? " There is no network, so nothing can" : " It cannot")
                + " be installed from inside the sandbox. "
                + remedy(missing)
                + registry(PackageNames.of(missing))
                        .map(registry -> " Or `--packages " + registry.wireName() + "` lets code install it.")
                        .orElse("");
    }

    private static String problem(MissingPackage missing) {
        return switch (missing.kind()) {
            case PYTHON_MODULE ->
                "The Python module " + missing.name() + " is not installed, nor among the run's files.";
            case NODE_PACKAGE -> "The Node package " + missing.name() + " is not installed, nor among the run's files.";
            case COMMAND -> "The command " + missing.name() + " is not installed.";
            case PIP_INSTALL, NPM_INSTALL, APT_INSTALL ->
                "Installing " + (missing.name().isEmpty() ? "a package" : missing.name()) + " failed.";
        };
    }

    private String remedy(MissingPackage missing) {
        var wanted = PackageNames.of(missing);
        boolean built = ImageName.isBuiltName(image);
        if (isInToolbox(missing, wanted)) {
            // A built image lacks it only if it is older than the recipe.
            return "The current toolbox has it. The user can get it with `belljar image build toolbox`"
                    + (built && !image.equals(TOOLBOX) ? " and `belljar image build " + image + "`" : "")
                    + ", and then restart Belljar on that image.";
        }
        String name = built && !image.equals(TOOLBOX) ? image : NEW_IMAGE;
        return "The user can add it with `belljar image build %s --%s %s`, and then restart Belljar with `--image %s`."
                .formatted(name, wanted.manager().name().toLowerCase(Locale.ROOT), wanted.name(), name);
    }

    private static boolean isInToolbox(MissingPackage missing, PackageNames.Wanted wanted) {
        var toolbox = Recipe.toolbox();
        return switch (wanted.manager()) {
            case PIP -> toolbox.pythonPackages().stream().anyMatch(wanted.name()::equalsIgnoreCase);
            case APT -> toolbox.commands().contains(missing.name());
            case NPM -> false;
        };
    }
}
