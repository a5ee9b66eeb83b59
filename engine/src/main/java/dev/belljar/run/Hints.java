package dev.belljar.run;

import dev.belljar.image.ImageName;
import dev.belljar.image.Recipe;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Language;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Warnings for a run that failed for want of a module or a command. */
final class Hints {
    private static final String TOOLBOX = "toolbox";
    private static final String NEW_IMAGE = "mine";

    /** Installing these would not help. */
    private static final Set<String> NEED_A_NETWORK = Set.of("curl", "wget", "ping", "ssh", "scp", "yt-dlp");

    private Hints() {}

    static List<String> of(Language language, String stderr, int exitCode, Backend backend) {
        var told = new HashSet<PackageNames.Wanted>();
        // A shell script's exit code is only that of its last command.
        return Lack.in(stderr, exitCode != 0 || language == Language.BASH).stream()
                .filter(PackageNames::canBeHad)
                .filter(lack -> told.add(PackageNames.of(lack)))
                .map(lack -> warning(lack, backend.image()))
                .toList();
    }

    private static String warning(Lack lack, String image) {
        if (lack.kind() == Lack.Kind.COMMAND && NEED_A_NETWORK.contains(lack.name())) {
            return "The command " + lack.name() + " is not installed, and would be of no use: there is no network.";
        }
        return problem(lack) + " There is no network, so nothing can be installed from inside the sandbox. "
                + remedy(lack, image);
    }

    private static String problem(Lack lack) {
        return switch (lack.kind()) {
            case PYTHON_MODULE -> "The Python module " + lack.name() + " is not installed, nor among the run's files.";
            case NODE_PACKAGE -> "The Node package " + lack.name() + " is not installed, nor among the run's files.";
            case COMMAND -> "The command " + lack.name() + " is not installed.";
            case PIP_INSTALL, NPM_INSTALL, APT_INSTALL ->
                "Installing " + (lack.name().isEmpty() ? "a package" : lack.name()) + " failed.";
        };
    }

    private static String remedy(Lack lack, String image) {
        var wanted = PackageNames.of(lack);
        // Every built image holds all of the toolbox.
        boolean built = ImageName.isBuiltName(image);
        if (!built && isInToolbox(lack, wanted)) {
            return "The user can get it with `belljar image build toolbox`, and then restart Belljar on that image.";
        }
        String name = built && !image.equals(TOOLBOX) ? image : NEW_IMAGE;
        return "The user can add it with `belljar image build %s --%s %s`, and then restart Belljar with `--image %s`."
                .formatted(name, wanted.manager().name().toLowerCase(Locale.ROOT), wanted.name(), name);
    }

    private static boolean isInToolbox(Lack lack, PackageNames.Wanted wanted) {
        var toolbox = Recipe.toolbox();
        return switch (wanted.manager()) {
            case PIP -> toolbox.pythonPackages().stream().anyMatch(wanted.name()::equalsIgnoreCase);
            case APT -> toolbox.commands().contains(lack.name());
            case NPM -> false;
        };
    }
}
