package dev.belljar.buildtools;

import dev.belljar.cli.Main;
import dev.belljar.cli.common.SettingsCommand;
import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/**
 * What {@code --help} says of a command, for the man pages and the shells' completions.
 *
 * @param name with those of its parents, as in {@code belljar files ls}
 */
record CommandHelp(
        String name,
        List<String> description,
        List<Argument> parameters,
        List<Argument> options,
        boolean takesSettings,
        List<CommandHelp> subcommands) {

    /**
     * @param names none for a positional parameter
     * @param label what the value looks like; empty for a flag that takes none
     */
    record Argument(List<String> names, String label, List<String> choices, String description) {
        boolean isFolder() {
            return label.contains("DIR") || label.contains("FOLDER");
        }
    }

    static CommandHelp belljar() {
        return of(Main.model());
    }

    static List<Argument> settings() {
        return Options.all().stream().map(CommandHelp::of).toList();
    }

    /** This command, and all beneath it. */
    Stream<CommandHelp> all() {
        return Stream.concat(Stream.of(this), subcommands.stream().flatMap(CommandHelp::all));
    }

    String word() {
        return name.substring(name.lastIndexOf(' ') + 1);
    }

    String summary() {
        return firstSentence(String.join(" ", description));
    }

    static String firstSentence(String text) {
        return text.split("\\.( |$)", 2)[0];
    }

    private static CommandHelp of(CommandSpec command) {
        return new CommandHelp(
                command.qualifiedName(),
                Stream.of(command.usageMessage().description())
                        .map(CommandHelp::plain)
                        .toList(),
                command.positionalParameters().stream()
                        .filter(parameter -> !parameter.hidden())
                        .map(parameter -> of(List.of(), parameter))
                        .toList(),
                command.options().stream()
                        .filter(option -> !option.hidden())
                        .map(option -> of(List.of(option.names()), option))
                        .toList(),
                command.commandLine().getCommand() instanceof SettingsCommand,
                command.subcommands().values().stream()
                        .distinct()
                        .map(line -> line.getCommandSpec())
                        .filter(each -> !each.usageMessage().hidden())
                        .map(CommandHelp::of)
                        .toList());
    }

    private static Argument of(List<String> names, ArgSpec argument) {
        String label = argument.arity().max() == 0 ? "" : argument.paramLabel();
        var choices = choices(label);
        if (!label.isEmpty() && argument.completionCandidates() != null) {
            var offered = Stream.<String>builder();
            argument.completionCandidates().forEach(offered);
            choices = offered.build().toList();
        }
        if (names.isEmpty()) {
            label += argument.isMultiValue() ? "..." : "";
            label = argument.arity().min() == 0 ? "[" + label + "]" : label;
        }
        return new Argument(names, label, choices, plain(String.join(" ", argument.description())));
    }

    private static Argument of(Setting<?> setting) {
        return new Argument(
                List.of(setting.flag()),
                setting.label(),
                choices(setting.label()),
                setting.description()
                        + setting.fallback()
                                .map(value -> " Default: " + value + ".")
                                .orElse(""));
    }

    private static List<String> choices(String label) {
        return label.matches("[a-z0-9-]+(\\|[a-z0-9-]+)+") ? List.of(label.split("\\|")) : List.of();
    }

    /** picocli takes a description for a format. */
    private static String plain(String format) {
        return format.replace("%n", " ").replace("%%", "%").strip();
    }
}
