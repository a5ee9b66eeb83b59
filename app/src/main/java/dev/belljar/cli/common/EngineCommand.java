package dev.belljar.cli.common;

import dev.belljar.Belljar;
import dev.belljar.config.Settings;
import dev.belljar.core.Progress;

/** A command that works on an engine, which is closed however the process ends. */
public abstract class EngineCommand extends SettingsCommand {
    /** Returns the exit code. */
    public abstract int run(Belljar belljar, Settings settings) throws Exception;

    /** A chance to change defaults before the engine is opened. */
    public Settings adjust(Settings settings) {
        return settings;
    }

    /** Where the command's notices go. It is asked once, before the engine is opened. */
    public Progress notices(Settings settings) {
        return Diagnostics::say;
    }

    @Override
    public final Integer call() throws Exception {
        var settings = adjust(load());
        var notices = notices(settings);
        reportUnknownVariables(notices);
        try (var belljar = Belljar.open(settings, notices)) {
            Runtime.getRuntime().addShutdownHook(new Thread(belljar::close));
            return run(belljar, settings);
        }
    }
}
