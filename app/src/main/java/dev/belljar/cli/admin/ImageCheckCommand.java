package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.Images;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.image.BuiltImage;
import dev.belljar.image.Extras;
import dev.belljar.image.ImageName;
import dev.belljar.image.Probe;
import dev.belljar.image.Recipe;
import dev.belljar.tool.api.ToolCall;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "check",
        description = {
            "Runs each entry of the toolbox, and each package that the image adds, in a sandbox.",
            "Exits with 1 if any fails."
        })
final class ImageCheckCommand extends EngineCommand {
    private static final int TIMEOUT_SECONDS = 120;
    private static final int SHOWN_LINES = 8;

    /** A user and a project of its own keep these runs out of the operator's history. */
    private static final String SCOPE = "image-check";

    @Parameters(
            arity = "0..1",
            paramLabel = "NAME",
            description = "Anything that --image takes. Default: that setting, or else toolbox.")
    private @Nullable String name;

    @Override
    public Settings adjust(Settings settings) {
        return settings.with(
                Options.IMAGE,
                name != null ? name : settings.find(Options.IMAGE).orElse(ImageName.TOOLBOX));
    }

    @Override
    public int run(Belljar belljar, Settings settings) {
        var ready = belljar.setUp();
        var extras = new Images(settings.with(Options.BACKEND, ready.backend()), Diagnostics::say)
                .list().stream()
                        .filter(image -> image.name().equals(ready.image()))
                        .map(BuiltImage::extras)
                        .findFirst()
                        .orElse(Extras.NONE);
        var probes = Probe.all(Recipe.toolbox(), extras);
        int failures = 0;
        for (var probe : probes) {
            var fault = fault(belljar, probe);
            System.out.println((fault.isEmpty() ? "ok      " : "FAILED  ") + probe.name());
            if (fault.isPresent()) {
                System.out.print(fault.get().indent(10));
                failures++;
            }
        }
        System.out.println((probes.size() - failures) + " of " + probes.size() + " entries work in " + ready.image()
                + " on the " + ready.backend() + " back end.");
        return failures == 0 ? 0 : 1;
    }

    private static Optional<String> fault(Belljar belljar, Probe probe) {
        var arguments = Json.object()
                .put("language", probe.language())
                .put("code", probe.code())
                .put("stdin", probe.subject())
                .put("timeout", TIMEOUT_SECONDS)
                .put("project", SCOPE);
        arguments.putArray("input_files");
        var caller = new Caller(Caller.LOCAL.account(), Optional.of(SCOPE));
        var result = belljar.tools()
                .call("code_execute", arguments, ToolCall.by(caller))
                .toJson();
        int exitCode = result.path("exit_code").asInt();
        if (exitCode == 0) {
            return Optional.empty();
        }
        var lines = result.path("stderr").asText().lines().toList();
        String last = String.join("\n", lines.subList(Math.max(0, lines.size() - SHOWN_LINES), lines.size()));
        return Optional.of(
                (last + "\nEnded by " + result.path("ended_by").asText() + ", with " + exitCode + ".").strip());
    }
}
