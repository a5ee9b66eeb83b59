package dev.belljar.image.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.image.BuildLog;
import dev.belljar.image.BuildPlan;
import dev.belljar.image.DockerArchive;
import dev.belljar.image.ImageName;
import dev.belljar.image.Tar;
import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.docker.Attachment;
import dev.belljar.sandbox.docker.BuiltReference;
import dev.belljar.sandbox.docker.Container;
import dev.belljar.sandbox.docker.Engine;
import dev.belljar.sandbox.docker.Image;
import dev.belljar.sandbox.docker.Owner;
import dev.belljar.sandbox.docker.Sweep;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.UUID;

/**
 * Runs a build's script in a container, and commits that. Not a Dockerfile, whose layers would keep the machine's
 * network settings.
 */
record DockerBuild(Engine engine, BuildPlan plan, Progress progress) {
    private static final String ENDED = "The build's script ended with ";

    /** The container lasts as long as its stdin, which is our connection. So it ends with us, however we end. */
    private static final String COMMAND =
            "{ bash %s 2>&1 </dev/null && rm -r %s; printf '\\n%%s\\n' \"%s$?\"; } & cat >/dev/null"
                    .formatted(BuildPlan.SCRIPT, BuildPlan.FOLDER, ENDED);

    void run() throws IOException, InterruptedException {
        String base = plan.startsFromToolbox()
                ? BuiltReference.of(ImageName.TOOLBOX)
                : "docker.io/library/debian:" + plan.suite() + "-slim";
        var request = request(new Image(engine, base, progress).local().id());
        new Sweep(engine, Owner.current(), Sweep.STALE).run(_ -> false);
        var container = new Container(engine, "belljar-build-" + UUID.randomUUID());
        try {
            engine.post("/containers/create?name=" + container.name(), request);
            copyFiles(container);
            try (var attachment = Attachment.open(engine, container.name())) {
                engine.post(container.path("/start"));
                var log = new BuildLog(progress);
                if (!log.follow(attachment.output(), line -> line.startsWith(ENDED))
                        .orElse("")
                        .equals(ENDED + 0)) {
                    throw log.failure();
                }
                commit(container);
            }
        } catch (ClosedByInterruptException e) {
            Thread.interrupted();
            throw new InterruptedException(e.toString());
        } finally {
            container.remove();
        }
    }

    /** There the "host" network is the virtual machine's. Off Linux, every engine is in one. */
    static boolean isInAVirtualMachine(JsonNode info, String system) {
        return !system.equals("Linux") || info.path("OperatingSystem").asText().contains("Docker Desktop");
    }

    private static JsonNode request(String image) {
        var request = Json.object()
                .put("Image", image)
                .put("Hostname", GuestProgram.HOSTNAME)
                .put("AttachStdin", true)
                .put("AttachStdout", true)
                .put("OpenStdin", true)
                .put("StdinOnce", true);
        request.putArray("Cmd").add("bash").add("-c").add(COMMAND);
        request.putObject("Labels").put(Owner.LABEL, Owner.current().label());
        // The machine's own network, in which its proxy and its mirrors have the addresses that its settings give.
        var host = request.putObject("HostConfig").put("NetworkMode", "host").put("AutoRemove", true);
        host.putObject("LogConfig").put("Type", "none");
        return request;
    }

    private void copyFiles(Container container) throws IOException {
        var network = isInAVirtualMachine(engine.get("/info"), System.getProperty("os.name"))
                ? plan.network().withOwnName("host.docker.internal")
                : plan.network();
        var files = new Tar();
        for (var file : new BuildPlan(plan.name(), plan.recipe(), plan.extras(), network)
                .files()
                .entrySet()) {
            files.add(BuildPlan.FOLDER.substring(1) + "/" + file.getKey(), file.getValue());
        }
        engine.upload(Method.PUT, container.path("/archive?path=/"), files.open(), DockerImages.COPY_PATIENCE);
    }

    private void commit(Container container) throws IOException {
        progress.report("Saving the image");
        var config = Json.object();
        config.putArray("Cmd").add("bash");
        // What is not set here would be taken from the container, and from the toolbox beneath it.
        var labels = config.putObject("Labels").put(Owner.LABEL, "");
        DockerArchive.labels("", plan.extras()).forEach(labels::put);
        engine.post(
                "/commit?tag=latest&container=" + container.name() + "&repo="
                        + Engine.encode(BuiltReference.REPOSITORY + plan.name()),
                config,
                DockerImages.COPY_PATIENCE);
    }
}
