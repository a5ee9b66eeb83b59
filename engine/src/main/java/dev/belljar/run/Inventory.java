package dev.belljar.run;

import dev.belljar.image.ImageName;
import dev.belljar.image.Recipe;
import dev.belljar.sandbox.Protection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an image has, as found by a run in it. Each list is bounded, and begins with what matters most.
 *
 * @param interpreters versions by language name, for those that are there
 * @param pythonPackages by the names that pip knows
 * @param recipe the digest of the toolbox's recipe: empty if the build left none, and null if Belljar did not build it
 */
public record Inventory(
        Map<String, String> interpreters,
        List<String> pythonPackages,
        List<String> nodePackages,
        List<String> commands,
        @Nullable String recipe) {
    Optional<Protection.Missing> outdated(String image) {
        if (recipe == null || recipe.equals(Recipe.toolbox().digest())) {
            return Optional.empty();
        }
        boolean onTop = ImageName.isBuiltName(image) && !image.equals(ImageName.TOOLBOX);
        return Optional.of(new Protection.Missing(
                "toolbox",
                "The image was built from an older recipe than this release's, so it may lack tools and fixes.",
                "Run `belljar image build toolbox`" + (onTop ? " and `belljar image build " + image + "`" : "")
                        + ", then restart Belljar."));
    }
}
