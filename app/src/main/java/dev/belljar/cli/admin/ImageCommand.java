package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.Images;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.Stoppable;
import dev.belljar.config.Settings;
import dev.belljar.image.Extras;
import dev.belljar.image.ImageName;
import dev.belljar.image.Network;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "image",
        description = "Builds and manages the toolbox, and images with your own packages on top of it.",
        subcommands = {
            ImageCommand.Build.class,
            ImageCommand.Ls.class,
            ImageCommand.Where.class,
            ImageCheckCommand.class,
            ImageCommand.Export.class,
            ImageCommand.Remove.class
        })
public final class ImageCommand {
    private abstract static class OnOneImage extends EngineCommand {
        @Parameters(arity = "0..1", paramLabel = "NAME", description = "The image. Default: toolbox.")
        String name = ImageName.TOOLBOX;
    }

    @Command(
            name = "build",
            description = {
                "Builds the toolbox, or under another NAME the toolbox with your own packages.",
                "A NAME keeps the packages that it was given before."
            })
    static final class Build extends OnOneImage {
        @Option(names = "--apt", paramLabel = "PACKAGE", description = "A Debian package to add. May be repeated.")
        private List<String> apt = new ArrayList<>();

        @Option(names = "--pip", paramLabel = "PACKAGE", description = "A Python package to add. May be repeated.")
        private List<String> pip = new ArrayList<>();

        @Option(names = "--npm", paramLabel = "PACKAGE", description = "An npm package to add. May be repeated.")
        private List<String> npm = new ArrayList<>();

        @Option(names = "--debian-mirror", paramLabel = "URL", description = "In place of " + Network.DEBIAN + ".")
        private String debianMirror = Network.DEBIAN;

        @Option(names = "--conda-mirror", paramLabel = "URL", description = "In place of " + Network.CONDA_FORGE + ".")
        private String condaMirror = Network.CONDA_FORGE;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var network = new Network(System.getenv(), debianMirror, condaMirror);
            return Stoppable.run(() -> {
                var image = new Images(settings, Diagnostics::say).build(name, new Extras(apt, pip, npm), network);
                System.out.println("Built " + name + " for the " + image.backend() + " back end: " + image.digest());
                if (!name.equals(ImageName.TOOLBOX)) {
                    Diagnostics.say("Use it with --image " + name + ".");
                }
            });
        }
    }

    @Command(name = "ls", description = "Lists the built images, with their digests.")
    static final class Ls extends EngineCommand {
        @Override
        public int run(Belljar belljar, Settings settings) {
            var images = new Images(settings, Diagnostics::say).list();
            if (images.isEmpty()) {
                Diagnostics.say("No image has been built. `belljar image build toolbox` builds the toolbox.");
                return 0;
            }
            int width = images.stream().mapToInt(image -> image.name().length()).reduce(4, Math::max);
            String row = "%-" + width + "s  %-7s  %9s  %-20s  %-71s  %s";
            System.out.println(row.formatted("NAME", "BACKEND", "SIZE", "BUILT", "DIGEST", "ADDS"));
            for (var image : images) {
                System.out.println(row.formatted(
                                image.name(),
                                image.backend(),
                                (image.size() >> 20) + " MiB",
                                image.built().truncatedTo(ChronoUnit.SECONDS),
                                image.digest(),
                                String.join(" ", image.extras().flags()))
                        .strip());
            }
            return 0;
        }
    }

    @Command(name = "path", description = "Prints an image's root folder.")
    static final class Where extends OnOneImage {
        @Override
        public int run(Belljar belljar, Settings settings) {
            System.out.println(new Images(settings, Diagnostics::say).path(name));
            return 0;
        }
    }

    @Command(name = "export", description = "Loads an image into the Docker engine, and prints its reference there.")
    static final class Export extends OnOneImage {
        @Option(
                names = {"-o", "--output"},
                paramLabel = "FILE",
                description = "Writes an archive for `docker load` instead, and needs no engine.")
        private @Nullable Path output;

        @Override
        public int run(Belljar belljar, Settings settings) {
            var images = new Images(settings, Diagnostics::say);
            if (output == null) {
                System.out.println(images.export(name));
            } else {
                images.export(name, output);
            }
            return 0;
        }
    }

    @Command(name = "rm", description = "Removes an image, from both back ends unless --backend names one.")
    static final class Remove extends EngineCommand {
        @Parameters(paramLabel = "NAME", description = "The image.")
        private String name = "";

        @Override
        public int run(Belljar belljar, Settings settings) {
            new Images(settings, Diagnostics::say).remove(name);
            return 0;
        }
    }
}
