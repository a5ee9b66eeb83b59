package dev.belljar.image;

import java.util.ArrayList;
import java.util.List;

/**
 * A program that proves one entry of an image. It exits with 0 if the entry works, and leaves /work alone.
 *
 * @param subject what the program is about, which it reads from its stdin
 */
public record Probe(String name, String language, String code, String subject) {
    /** One for each entry of the recipe, then one for each of the user's packages. */
    public static List<Probe> all(Recipe recipe, Extras extras) {
        var probes = new ArrayList<Probe>();
        String shell = Recipe.resource("checks/tool.sh");
        String python = Recipe.resource("checks/package.py");
        recipe.listing().tools().forEach((name, tool) -> {
            String commands = String.join(" ", tool.commands());
            String title = commands.equals(name) ? name : name + " (" + commands + ")";
            probes.add(new Probe(title, "bash", shell + tool.check(), commands));
        });
        recipe.listing()
                .python()
                .forEach((name, each) -> probes.add(
                        new Probe(name, "python", python + "import " + each.module() + "\n" + each.check(), name)));
        extras.apt().forEach(each -> probes.add(extra(Extras.Manager.APT, each, "bash", "apt.sh")));
        extras.pip().forEach(each -> probes.add(extra(Extras.Manager.PIP, each, "python", "pip_package.py")));
        extras.npm().forEach(each -> probes.add(extra(Extras.Manager.NPM, each, "bash", "npm.sh")));
        return probes;
    }

    private static Probe extra(Extras.Manager manager, String wanted, String language, String file) {
        return new Probe(wanted, language, Recipe.resource("checks/" + file), manager.nameIn(wanted));
    }
}
