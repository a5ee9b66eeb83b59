package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Settings;
import picocli.CommandLine.Command;

@Command(name = "setup", description = "Does all building and pulling ahead of time, and proves it with a real run.")
final class SetupCommand extends EngineCommand {
    @Override
    int run(Belljar belljar, Settings settings) {
        var ready = belljar.setUp();
        System.out.println("Ready: the " + ready.backend() + " back end, with the image " + ready.image() + ".");
        return 0;
    }
}
