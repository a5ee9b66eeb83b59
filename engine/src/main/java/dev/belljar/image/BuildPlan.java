package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One build. Either back end starts from a bare Debian or from the toolbox, puts {@link #files} in {@link #FOLDER}, and
 * runs {@link #SCRIPT} there as root.
 */
public record BuildPlan(String name, Recipe recipe, Extras extras, Network network) {
    public static final String FOLDER = "/belljar-build";
    public static final String SCRIPT = FOLDER + "/build.sh";

    public boolean startsFromToolbox() {
        return !name.equals(ImageName.TOOLBOX);
    }

    public String suite() {
        return recipe.listing().suite();
    }

    /** By relative path. They may hold a proxy's or a registry's password. */
    public Map<String, byte[]> files() {
        var texts = new TreeMap<>(Recipe.steps());
        texts.put("sources.list", lines(network.aptSources(suite())));
        texts.put("apt.txt", lines(startsFromToolbox() ? extras.apt() : recipe.aptPackages()));
        texts.put("pip.txt", lines(extras.pip()));
        texts.put("npm.txt", lines(extras.npm()));
        if (!startsFromToolbox()) {
            texts.put("requirements.txt", recipe.lock());
            texts.put("recipe", recipe.digest());
            recipe.listing().node().forEach((processor, archives) -> texts.put("node-" + processor, list(archives)));
        }
        var files = new TreeMap<>(network.files());
        texts.forEach((path, text) -> files.put(path, text.getBytes(UTF_8)));
        files.put("image.json", Json.bytes(extras));
        return files;
    }

    private String list(List<Recipe.Archive> archives) {
        return lines(archives.stream()
                .map(archive -> archive.sha256() + " " + network.mirrored(archive.url()))
                .toList());
    }

    private static String lines(List<String> items) {
        return items.stream().map(item -> item + "\n").collect(Collectors.joining());
    }
}
