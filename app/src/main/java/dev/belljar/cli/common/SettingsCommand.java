package dev.belljar.cli.common;

import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import dev.belljar.core.Progress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgGroupSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** A command that takes every setting as a flag. */
public abstract class SettingsCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    /** Only the flags that the arguments may name, to the commands that they may name: each one slows the start. */
    public static void addSettingFlags(CommandLine line, List<String> arguments) {
        line.getSubcommands().entrySet().stream()
                .filter(command -> arguments.contains(command.getKey()))
                .map(Map.Entry::getValue)
                .distinct()
                .forEach(command -> addSettingFlags(command, arguments));
        var settings = mentioned(arguments);
        if (line.getCommand() instanceof SettingsCommand && !settings.isEmpty()) {
            var group = ArgGroupSpec.builder()
                    .validate(false)
                    .heading("%nSettings (also BELLJAR_* variables, and keys in the settings file):%n");
            for (var setting : settings) {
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

    /** All of them if the arguments may ask for help, as in {@code -h} and {@code -Vh}. */
    private static List<Setting<?>> mentioned(List<String> arguments) {
        var flags = new HashSet<String>();
        for (String argument : arguments) {
            String flag = argument.split("=", 2)[0];
            if (flag.equals("--help") || (flag.startsWith("-") && !flag.startsWith("--") && flag.contains("h"))) {
                return Options.all();
            }
            flags.add(flag);
        }
        return Options.all().stream()
                .filter(setting -> flags.contains(setting.flag()))
                .toList();
    }

    /** Whether the setting came as a flag, and not from a variable or the file. */
    public final boolean isTyped(Setting<?> setting) {
        return flags().containsKey(setting.name());
    }

    public final Settings settings() {
        reportUnknownVariables(Diagnostics::say);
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
            var option = spec.optionsMap().get(setting.flag());
            String value = option == null ? null : option.getValue();
            if (value != null) {
                flags.put(setting.name(), value);
            }
        }
        return flags;
    }
}
