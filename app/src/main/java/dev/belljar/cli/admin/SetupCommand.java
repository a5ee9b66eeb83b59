package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.Images;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.Stoppable;
import dev.belljar.config.Settings;
import picocli.CommandLine.Command;

@Command(
        name = "setup",
        description = {
            "Does all building and pulling ahead of time, and proves it with a real run.",
            "Builds the toolbox, unless it is built or --image names another."
        })
public final class SetupCommand extends EngineCommand {
    @Override
    public int run(Belljar belljar, Settings settings) {
        return Stoppable.run(() -> {
            new Images(settings, Diagnostics::say).setUp();
            var ready = belljar.setUp();
            System.out.println("Ready: the " + ready.backend() + " back end, with the image " + ready.image() + ".");
        });
    }
}
