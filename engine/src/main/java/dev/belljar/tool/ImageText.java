package dev.belljar.tool;

import dev.belljar.run.Inventory;
import dev.belljar.sandbox.Language;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells a model what the image in use has. */
final class ImageText {
    /** Models use these without asking, so their absence is worth saying. */
    private static final List<String> TAKEN_FOR_GRANTED = List.of("numpy", "pandas", "matplotlib");

    private ImageText() {}

    /** One paragraph, with no line break before, in or after it. */
    static String of(Inventory inventory) {
        var sentences = new ArrayList<String>();
        sentences.add(Arrays.stream(Language.values())
                .map(Language::wireName)
                .map(name -> name + " " + inventory.interpreters().getOrDefault(name, "is not installed"))
                .collect(Collectors.joining(", ", "In this image: ", ".")));
        var absent = TAKEN_FOR_GRANTED.stream()
                .filter(name -> !inventory.pythonPackages().contains(name))
                .toList();
        Stream.of(
                        list("Python packages", inventory.pythonPackages()),
                        list("Not installed", absent),
                        list("Node packages", inventory.nodePackages()),
                        list("Commands", inventory.commands()))
                .filter(sentence -> !sentence.isEmpty())
                .forEach(sentences::add);
        sentences.add("Probe for anything else.");
        return String.join(" ", sentences);
    }

    private static String list(String heading, List<String> names) {
        return names.isEmpty() ? "" : heading + ": " + String.join(", ", names) + ".";
    }
}
