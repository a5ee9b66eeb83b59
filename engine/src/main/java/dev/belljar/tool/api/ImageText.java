package dev.belljar.tool.api;

import dev.belljar.run.Inventory;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Language;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells a model what the image in use has, in one paragraph, which is empty while no back end is usable. */
public record ImageText(Runner runner) {
    /** Models use these without asking, so their absence is worth saying. */
    private static final List<String> TAKEN_FOR_GRANTED = List.of("numpy", "pandas", "matplotlib");

    /** Of one list, whose first names matter most. Some hosts cut a description at 2,048 characters. */
    private static final int MAX_LENGTH = 500;

    public String all() {
        return runner.inventory()
                .map(image -> paragraph(versions(image, Language.values()), packages(image), tools(image)))
                .orElse("");
    }

    public String python() {
        return runner.inventory()
                .map(image -> paragraph(versions(image, Language.PYTHON), packages(image)))
                .orElse("");
    }

    public String shell() {
        return runner.inventory()
                .map(image -> paragraph(versions(image, Language.values()), tools(image)))
                .orElse("");
    }

    public static String paragraphs(String... paragraphs) {
        return join("\n", paragraphs);
    }

    private static String paragraph(String... sentences) {
        return join(" ", sentences) + " Probe for anything else.";
    }

    private static String versions(Inventory image, Language... languages) {
        return Stream.of(languages)
                .map(Language::wireName)
                .map(name -> name + " " + image.interpreters().getOrDefault(name, "is not installed"))
                .collect(Collectors.joining(", ", "In this image: ", "."));
    }

    private static String packages(Inventory image) {
        var absent = TAKEN_FOR_GRANTED.stream()
                .filter(name -> !image.pythonPackages().contains(name))
                .toList();
        return join(" ", list("Python packages", image.pythonPackages()), list("Not installed", absent));
    }

    private static String tools(Inventory image) {
        return join(" ", list("Node packages", image.nodePackages()), list("Commands", image.commands()));
    }

    private static String list(String heading, List<String> names) {
        String all = String.join(", ", names);
        String shown = all.length() <= MAX_LENGTH ? all : all.substring(0, all.lastIndexOf(',', MAX_LENGTH));
        return names.isEmpty() ? "" : heading + ": " + shown + ".";
    }

    private static String join(String separator, String... parts) {
        return Stream.of(parts).filter(part -> !part.isEmpty()).collect(Collectors.joining(separator));
    }
}
