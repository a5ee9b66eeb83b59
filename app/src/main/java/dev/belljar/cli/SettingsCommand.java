package dev.belljar.cli;

import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import dev.belljar.core.Progress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgGroupSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** A command that takes every setting as a flag. */
abstract class SettingsCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    /** To the commands that the arguments may name, and no others: to give every command all flags slows each start. */
    static void addSettingFlags(CommandLine line, List<String> arguments) {
        line.getSubcommands().entrySet().stream()
                .filter(command -> arguments.contains(command.getKey()))
                .map(Map.Entry::getValue)
                .distinct()
                .forEach(command -> addSettingFlags(command, arguments));
        if (line.getCommand() instanceof SettingsCommand) {
            var group = ArgGroupSpec.builder()
                    .validate(false)
                    .heading("%nSettings (also BELLJAR_* variables, and keys in the settings file):%n");
            for (var setting : Options.all()) {
                group.addArg(OptionSpec.builder(setting.flag())
                        .type(String.class)
                        .paramLabel(setting.label())
                        .description(setting.description()
                                + setting.fallback()
                                        .map(value -> " Default: " + value + ".")
                                        .orElse(""))
                        .build());
            }
            line.getCommandSpec().addArgGroup(group.build());
            line.getCommandSpec()
                    .usageMessage()
                    .abbreviateSynopsis(true)
                    .width(110)
                    .longOptionsMaxWidth(30);
        }
    }

    /** Whether the setting came as a flag, and not from a variable or the file. */
    final boolean isTyped(Setting<?> setting) {
        return flags().containsKey(setting.name());
    }

    final Settings settings() {
        reportUnknownVariables(Main::say);
        return load();
    }

    final Settings load() {
        return Settings.load(flags(), System.getenv());
    }

    static void reportUnknownVariables(Progress notices) {
        Settings.unknownVariables(System.getenv())
                .forEach(name -> notices.report(name + " is not a setting, and is ignored."));
    }

    private Map<String, String> flags() {
        var flags = new HashMap<String, String>();
        for (var setting : Options.all()) {
            String value = spec.findOption(setting.flag()).getValue();
            if (value != null) {
                flags.put(setting.name(), value);
            }
        }
        return flags;
    }
}
