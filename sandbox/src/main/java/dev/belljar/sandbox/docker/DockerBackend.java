package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.ByteSize;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Guest;
import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Protection;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One new container for each guest. It keeps no connection of its own, so it outlasts a restart of the engine. */
final class DockerBackend implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(DockerBackend.class);

    /** As runc, crun and runsc put it. */
    private static final Pattern NO_PYTHON = Pattern.compile(
            "(exec:|executable|executable file) \\W{0,3}" + ContainerSpec.PYTHON + "\\W.*(not found|no such file)");

    private static final Pattern NO_RUNTIME = Pattern.compile(
            "(?i)unknown (or invalid )?runtime|binary not installed|fork/exec|executable file not found");

    private static final Duration SWEEP_PAUSE = Duration.ofSeconds(2);

    private final Engine engine;
    private final EngineCapabilities capabilities;
    private final Image image;
    private final ByteSize totalMemory;
    private final MemoryWatch memory;
    private final Owner owner = Owner.current();
    private final String prefix = "belljar-" + UUID.randomUUID().toString().substring(24) + "-";
    private final AtomicLong count = new AtomicLong();

    /** From before a container is made until its removal has been tried. */
    private final Set<String> names = ConcurrentHashMap.newKeySet();

    private final Map<String, DockerGuest> guests = new ConcurrentHashMap<>();
    private final AtomicBoolean sweepDue = new AtomicBoolean();

    /** What the first container lacked. That is what the operator was told, so no later one may lack more. */
    private final AtomicReference<@Nullable Set<EngineLimit>> dropped = new AtomicReference<>();

    /** Starts share it, and closing waits for them. */
    private final ReadWriteLock starting = new ReentrantReadWriteLock();

    private volatile boolean closed;

    DockerBackend(EngineCapabilities capabilities, Image image, ByteSize totalMemory) {
        this.engine = capabilities.engine();
        this.capabilities = capabilities;
        this.image = image;
        this.totalMemory = totalMemory;
        this.memory = new MemoryWatch(capabilities.within(totalMemory));
    }

    @Override
    public String name() {
        return "docker";
    }

    @Override
    public String image() {
        return image.name();
    }

    @Override
    public Optional<String> imageDigest() {
        return image.id();
    }

    @Override
    public List<Protection> protections() {
        var known = dropped.get();
        return capabilities.protections(known == null ? EnumSet.allOf(EngineLimit.class) : known, totalMemory);
    }

    @Override
    public Guest start(Profile profile) throws IOException {
        var limits = profile.limits();
        var local = image.local();
        try {
            return start(local, limits);
        } catch (Engine.Refusal e) {
            if (!e.isNotFound()) {
                throw e;
            }
            image.forget(local);
            return start(image.local(), limits);
        }
    }

    @Override
    public ByteSize totalMemory() {
        return capabilities.within(totalMemory);
    }

    @Override
    public boolean usesMoreMemoryThan(long bytes) {
        return memory.inUse() > bytes;
    }

    @Override
    public void close() {
        starting.writeLock().lock();
        try {
            if (!closed) {
                closed = true;
                guests.values().forEach(DockerGuest::kill);
                guests.values().forEach(DockerGuest::close);
                if (sweepDue.get()) {
                    sweep();
                }
                engine.close();
            }
        } finally {
            starting.writeLock().unlock();
        }
    }

    /** Removes what dead owners left, and what this back end could not remove while the engine was away. */
    void sweep() {
        try {
            new Sweep(engine, owner, Sweep.STALE).run(name -> name.startsWith(prefix) && !names.contains(name));
        } catch (IOException | NotConfiguredException e) {
            sweepLater();
            LOG.debug("Abandoned containers could not be listed", e);
        }
    }

    private Guest start(Image.Local local, Limits limits) throws IOException {
        starting.readLock().lock();
        try {
            if (closed) {
                throw new IOException("the Docker back end is closed");
            }
            var guest = launch(local, limits);
            if (sweepDue.getAndSet(false)) {
                Threads.BLOCKING.execute(this::sweep);
            }
            return guest;
        } catch (Engine.Refusal e) {
            explain(String.valueOf(e.getMessage()));
            throw e;
        } finally {
            starting.readLock().unlock();
        }
    }

    private Guest launch(Image.Local local, Limits limits) throws IOException {
        var container = new Container(engine, prefix + count.incrementAndGet());
        var request = new ContainerSpec(capabilities.runtime(), owner, engine.isPodman()).request(local, limits);
        DockerGuest guest = null;
        names.add(container.name());
        try {
            engine.post("/containers/create?name=" + container.name(), request);
            verify(
                    request.path("HostConfig"),
                    engine.get(container.path("/json")).path("HostConfig"));
            // Attached first, so that the container never runs without a connection whose end will end it.
            guest = new DockerGuest(
                    container, Attachment.open(engine, container.name()), memory, () -> remove(container));
            guests.put(container.name(), guest);
            engine.post(container.path("/start"));
        } catch (IOException | RuntimeException e) {
            if (guest == null) {
                remove(container);
            } else {
                guest.close();
            }
            throw e;
        }
        memory.add(container, limits.memory());
        try {
            GuestProgram.send(guest.input());
        } catch (IOException e) {
            guest.kill(); // It died at once. Whoever reads from it will find that, and its last words.
        }
        return guest;
    }

    private void verify(JsonNode asked, JsonNode stored) {
        if (asked.has("Runtime") && !asked.path("Runtime").equals(stored.path("Runtime"))) {
            throw capabilities.noRuntime("it ignores the choice");
        }
        var lacking =
                capabilities.ignoresCgroups() ? EnumSet.allOf(EngineLimit.class) : EngineLimit.dropped(asked, stored);
        var told = dropped.compareAndExchange(null, lacking);
        for (var limit : lacking) {
            if (told != null && !told.contains(limit)) {
                throw new NotConfiguredException(
                        Reason.CGROUPS_UNAVAILABLE,
                        limit.missing().detail() + " It did when Belljar started.",
                        limit.missing().remedy());
            }
        }
    }

    /** Throws if the engine's words name a cause that the operator must remove. */
    private void explain(String refusal) {
        if (NO_PYTHON.matcher(refusal).find()) {
            throw new NotConfiguredException(
                    Reason.INTERPRETER_MISSING,
                    "The image " + image() + " has no python3 on its PATH. Belljar needs it for every language.",
                    "Add Python to the image, or name one that has it with --image.");
        }
        if (NO_RUNTIME.matcher(refusal).find()) {
            throw capabilities.noRuntime(refusal);
        }
    }

    private void remove(Container container) {
        memory.remove(container);
        boolean gone = container.remove();
        guests.remove(container.name());
        names.remove(container.name());
        if (!gone) {
            sweepLater();
        }
    }

    /** The engine may come back while no call does. */
    private void sweepLater() {
        if (!sweepDue.getAndSet(true)) {
            var _ = new Alarm(SWEEP_PAUSE, () -> {
                if (!closed && sweepDue.getAndSet(false)) {
                    sweep();
                }
            });
        }
    }
}
