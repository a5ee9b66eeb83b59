package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.core.Progress;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The image that the operator named, used by its id. If the engine lacks it, it is pulled, unless it is a built one. */
public final class Image {
    private static final Pattern REFERENCE = Pattern.compile("(?!.*(/\\.|//))[A-Za-z0-9][\\w.:/@-]{0,511}");
    private static final Duration PULL_SILENCE = Duration.ofMinutes(5);

    /** An image that the engine has, with the folders that it declares as volumes. */
    public record Local(String id, List<String> volumes) {}

    private final Engine engine;
    private final String reference;
    private final Progress progress;
    private @Nullable Local local;
    private volatile Optional<String> id = Optional.empty();

    public Image(Engine engine, String reference, Progress progress) {
        this.engine = engine;
        this.reference = reference;
        this.progress = progress;
    }

    /** As results call it. */
    String name() {
        return BuiltReference.nameIn(reference).orElse(reference);
    }

    /** The id of the image that containers were last made from. It never waits for a pull. */
    Optional<String> id() {
        return id;
    }

    public synchronized Local local() {
        if (local == null) {
            local = obtain();
            id = Optional.of(local.id());
        }
        return local;
    }

    /** For when the engine no longer has it, as after a prune. */
    synchronized void forget(Local gone) {
        if (gone.equals(local)) {
            local = null;
        }
    }

    private Local obtain() {
        if (!REFERENCE.matcher(reference).matches()) {
            throw new NotConfiguredException(
                    Reason.IMAGE_UNAVAILABLE,
                    "\"" + reference + "\" is not an image reference.",
                    "Give --image in the form [REGISTRY/]NAME[:TAG][@DIGEST].");
        }
        try {
            try {
                return inspect();
            } catch (Engine.Refusal e) {
                if (!e.isNotFound()) {
                    throw e;
                }
            }
            if (BuiltReference.nameIn(reference).isPresent()) {
                throw new NotConfiguredException(
                        Reason.IMAGE_UNAVAILABLE,
                        "The Docker engine does not have the image " + name() + ".",
                        "Run `belljar image export " + name()
                                + "` if it is built on this machine, or else `belljar image build " + name()
                                + " --backend docker`.");
            }
            pull();
            return inspect();
        } catch (IOException e) {
            throw new NotConfiguredException(
                    Reason.IMAGE_UNAVAILABLE,
                    "The engine does not have the image " + reference + ", and could not pull it: " + e.getMessage()
                            + ".",
                    "Check the name and the engine's network, or name another with --image. If the registry needs a"
                            + " login, run `docker pull " + reference + "` first.");
        }
    }

    private Local inspect() throws IOException {
        JsonNode image = engine.get("/images/" + reference + "/json");
        var volumes = image.at("/Config/Volumes")
                .propertyStream()
                .map(Map.Entry::getKey)
                .map(volume -> Path.of("/", volume).normalize().toString())
                .toList();
        return new Local(image.path("Id").asText(), volumes);
    }

    private void pull() throws IOException {
        // Without a tag or a digest, the engine would pull every tag.
        boolean exact = reference.lastIndexOf(':') > reference.lastIndexOf('/');
        String wanted = exact ? reference : reference + ":latest";
        progress.report("Pulling " + wanted);
        var report = new PullReport(progress);
        engine.follow(Method.POST, "/images/create?fromImage=" + Engine.encode(wanted), PULL_SILENCE, report::accept);
        report.requireSuccess();
        progress.report("Pulled " + wanted);
    }
}
