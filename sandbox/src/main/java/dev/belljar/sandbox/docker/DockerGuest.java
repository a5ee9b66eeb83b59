package dev.belljar.sandbox.docker;

import dev.belljar.sandbox.Guest;
import dev.belljar.sandbox.Threads;
import dev.belljar.sandbox.Usage;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A supervisor that is PID 1 of a running container. */
final class DockerGuest implements Guest {
    private final Container container;
    private final Attachment attachment;
    private final MemoryWatch memory;
    private final Runnable remove;
    private @Nullable CompletableFuture<Void> removal;

    /** @param remove kills and removes the container; it is run once */
    DockerGuest(Container container, Attachment attachment, MemoryWatch memory, Runnable remove) {
        this.memory = memory;
        this.container = container;
        this.attachment = attachment;
        this.remove = remove;
    }

    @Override
    public Set<Duty> duties() {
        return Set.of(Duty.METER, Duty.BACKSTOP);
    }

    @Override
    public InputStream output() {
        return attachment.output();
    }

    @Override
    public OutputStream input() {
        return attachment.input();
    }

    @Override
    public boolean isAlive() {
        return attachment.isOpen();
    }

    @Override
    public void kill() {
        var _ = beginRemoval();
    }

    @Override
    public Usage usage() {
        return isAlive() ? Usage.UNKNOWN : new Usage(Optional.empty(), Optional.empty(), container.memoryKills());
    }

    @Override
    public Optional<Duration> cpuSoFar() {
        return container.cpuUsed();
    }

    @Override
    public long memoryInUse() {
        return memory.inUse(container);
    }

    @Override
    public String diagnostics() {
        return attachment.stderr();
    }

    @Override
    public void close() {
        try (attachment) {
            beginRemoval().join();
        }
    }

    private synchronized CompletableFuture<Void> beginRemoval() {
        if (removal == null) {
            attachment.hangUp();
            removal = CompletableFuture.runAsync(remove, Threads.BLOCKING);
        }
        return removal;
    }
}
