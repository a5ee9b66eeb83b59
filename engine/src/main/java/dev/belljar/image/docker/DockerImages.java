package dev.belljar.image.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.image.BuildPlan;
import dev.belljar.image.BuiltImage;
import dev.belljar.image.DockerArchive;
import dev.belljar.image.Extras;
import dev.belljar.image.ImageName;
import dev.belljar.image.ImageStore;
import dev.belljar.sandbox.docker.BuiltReference;
import dev.belljar.sandbox.docker.Discovery;
import dev.belljar.sandbox.docker.Engine;
import dev.belljar.sandbox.docker.PullReport;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The built images that an engine holds, whether they were built there or exported to it. */
public final class DockerImages implements ImageStore {
    /** For the engine to copy or remove some gigabytes. */
    static final Duration COPY_PATIENCE = Duration.ofHours(1);

    private static final Logger LOG = LoggerFactory.getLogger(DockerImages.class);

    private final Engine engine;

    DockerImages(Engine engine) {
        this.engine = engine;
    }

    /** Throws {@link dev.belljar.core.NotConfiguredException} if no engine answers. */
    public static DockerImages connect(Optional<String> host) {
        return new DockerImages(Discovery.ofThisProcess().connect(host));
    }

    @Override
    public List<BuiltImage> list() throws IOException {
        var names = new TreeSet<String>();
        for (var image :
                engine.get("/images/json?" + Engine.filters(Map.of("label", List.of(DockerArchive.EXTRAS_LABEL))))) {
            image.path("RepoTags")
                    .forEach(tag -> BuiltReference.nameIn(tag.asText()).ifPresent(names::add));
        }
        var images = new ArrayList<BuiltImage>();
        for (String name : names) {
            find(name).ifPresent(images::add);
        }
        return images;
    }

    @Override
    public Optional<BuiltImage> find(String name) throws IOException {
        var found = named(name);
        if (found.isEmpty()) {
            return Optional.empty();
        }
        var image = found.get();
        var labels = image.at("/Config/Labels");
        String digest = labels.path(DockerArchive.DIGEST_LABEL).asText();
        String extras = labels.path(DockerArchive.EXTRAS_LABEL).asText();
        return Optional.of(new BuiltImage(
                name,
                "docker",
                digest.isEmpty() ? image.path("Id").asText() : digest,
                image.path("Size").asLong(),
                OffsetDateTime.parse(image.path("Created").asText()).toInstant(),
                extras.isEmpty() ? Extras.NONE : Json.MAPPER.readValue(extras, Extras.class)));
    }

    @Override
    public BuiltImage build(BuildPlan plan, Progress progress) throws IOException, InterruptedException {
        var before = named(plan.name());
        new DockerBuild(engine, plan, progress).run();
        removeIfNameless(before);
        return find(plan.name()).orElseThrow(() -> new IOException("the engine did not keep the image"));
    }

    /** Takes an archive as {@link DockerArchive#open} gives it. */
    public void load(String name, InputStream archive) throws IOException {
        var before = named(name);
        String answer = engine.upload(Method.POST, "/images/load?quiet=1", archive, COPY_PATIENCE);
        // A failure comes as a message, after the status 200.
        var report = new PullReport(Progress.SILENT);
        try (var messages = Json.MAPPER.readerFor(JsonNode.class).<JsonNode>readValues(answer)) {
            while (messages.hasNextValue()) {
                report.accept(messages.nextValue());
                report.requireSuccess();
            }
        }
        removeIfNameless(before);
    }

    @Override
    public boolean remove(String name) throws IOException {
        boolean there = named(name).isPresent();
        if (there) {
            engine.delete("/images/" + BuiltReference.of(name), COPY_PATIENCE);
        }
        return there;
    }

    @Override
    public void close() {
        engine.close();
    }

    /** The engine refuses while a container uses the image, so a running server keeps it. */
    private void removeIfNameless(Optional<JsonNode> replaced) {
        try {
            if (replaced.isPresent()) {
                String id = replaced.get().path("Id").asText();
                if (engine.inspectImage(id)
                        .filter(image -> image.path("RepoTags").isEmpty())
                        .isPresent()) {
                    engine.delete("/images/" + id, COPY_PATIENCE);
                }
            }
        } catch (IOException e) {
            LOG.debug("The replaced image stays", e);
        }
    }

    private Optional<JsonNode> named(String name) throws IOException {
        return ImageName.isBuiltName(name) ? engine.inspectImage(BuiltReference.of(name)) : Optional.empty();
    }
}
