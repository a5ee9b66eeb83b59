package dev.belljar.cli.common;

import dev.belljar.config.Settings;
import dev.belljar.store.Store;

/** A command about what is there already. On a mistyped --data it would seem to have found nothing, or done its work. */
public abstract class ExistingDataCommand extends EngineCommand {
    @Override
    public final Settings adjust(Settings settings) {
        Store.requireExisting(settings);
        return settings;
    }
}
