package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgGroupSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** A command that takes every setting as a flag, and works on an engine that is closed however the process ends. */
abstract class EngineCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    /** Returns the exit code. */
    abstract int run(Belljar belljar, Settings settings) throws Exception;

    /** A chance to change defaults before the engine is opened. */
    Settings adjust(Settings settings) {
        return settings;
    }

    @Override
    public final Integer call() throws Exception {
        var settings = adjust(settings());
        try (var belljar = Belljar.open(settings, Main::say)) {
            Runtime.getRuntime().addShutdownHook(new Thread(belljar::close));
            return run(belljar, settings);
        }
    }

    /** To the commands that the arguments may name, and no others: to give every command all flags slows each start. */
    static void addSettingFlags(CommandLine line, List<String> arguments) {
        line.getSubcommands().entrySet().stream()
                .filter(command -> arguments.contains(command.getKey()))
                .map(Map.Entry::getValue)
                .distinct()
                .forEach(command -> addSettingFlags(command, arguments));
        if (line.getCommand() instanceof EngineCommand) {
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

    private Settings settings() {
        Settings.unknownVariables(System.getenv())
                .forEach(name -> Main.say(name + " is not a setting, and is ignored."));
        return Settings.load(flags(), System.getenv());
    }
}
