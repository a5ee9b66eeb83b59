package dev.belljar.sandbox.linux;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Frame;
import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.GuestRuntime;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Mount;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Pythons that sandboxes are forked from. Limits shape a template's mount points and environment, so each set of
 * limits has a small template for each runtime, and from first need one with its libraries. One that has died, and taken its forks
 * with it, is replaced at the next need.
 */
final class Templates {
    private static final Logger LOG = LoggerFactory.getLogger(Templates.class);

    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration LIBRARY_LIMIT = Duration.ofSeconds(20);

    /** For this long after the libraries began to load, calls wait for them. Later ones import their own. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    /** Where no library could be loaded, the cause may have been a passing one. */
    private static final Duration RETRY_AFTER = Duration.ofMinutes(10);

    /** Memory is limited by each fork's cgroup. A caller may choose it, and must not get a template for each choice. */
    private record Kind(Limits limits, GuestRuntime runtime, boolean bare) {
        static Kind of(Profile profile) {
            return new Kind(
                    profile.limits().withMemory(new ByteSize(0)),
                    profile.runtime(),
                    profile.preload() == Profile.Preload.NOTHING);
        }
    }

    @FunctionalInterface
    interface Launcher {
        /** Starts a guest that waits to be told what it is. */
        NativeGuest launch(Limits limits) throws IOException;
    }

    private record Loading(CompletableFuture<Optional<NativeGuest>> template, long since) {
        Optional<NativeGuest> now() {
            return template.getNow(Optional.empty());
        }

        Duration age() {
            return Duration.ofNanos(System.nanoTime() - since);
        }

        boolean isSpent() {
            return template.isDone() && now().map(guest -> !guest.isAlive()).orElse(age().compareTo(RETRY_AFTER) > 0);
        }
    }

    private final Launcher launcher;

    // Each is guarded by itself, so that no call waits for a template that it does not need.
    private final Map<Kind, NativeGuest> small = new HashMap<>();
    private final Map<Kind, Loading> loaded = new HashMap<>();

    Templates(Launcher launcher) {
        this.launcher = launcher;
    }

    NativeGuest small(Profile profile) throws IOException {
        synchronized (small) {
            var template = small.get(Kind.of(profile));
            if (template == null || !template.isAlive()) {
                if (template != null) {
                    template.close();
                }
                template = start(profile, new ArrayList<>());
                small.put(Kind.of(profile), template);
            }
            return template;
        }
    }

    /** Empty if the image has none of the libraries, or while they are slow to load. */
    Optional<NativeGuest> withLibraries(Profile profile) {
        var loading = loading(profile);
        if (loading.template().isDone()) {
            return loading.now();
        }
        return loading.template()
                .copy()
                .completeOnTimeout(
                        Optional.empty(), PATIENCE.minus(loading.age()).toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    private Loading loading(Profile profile) {
        synchronized (loaded) {
            var loading = loaded.get(Kind.of(profile));
            if (loading == null || loading.isSpent()) {
                if (loading != null) {
                    loading.now().ifPresent(NativeGuest::close);
                }
                loading = new Loading(
                        CompletableFuture.supplyAsync(() -> load(profile), Threads.BLOCKING), System.nanoTime());
                loaded.put(Kind.of(profile), loading);
            }
            return loading;
        }
    }

    /** A failed import cannot be undone, so each costs a new start. */
    private Optional<NativeGuest> load(Profile profile) {
        var libraries = new ArrayList<>(profile.runtime().libraries());
        for (int tries = libraries.size(); tries > 0; tries--) {
            try {
                return Optional.of(start(profile, libraries));
            } catch (IOException | RuntimeException e) {
                LOG.debug("A template with libraries did not start; {} are left to try", libraries, e);
            }
        }
        return Optional.empty();
    }

    /** @param libraries loses the one that fails, hangs, or is unfit to be forked: see guest/belljar_guest/libraries.py */
    private NativeGuest start(Profile profile, List<List<String>> libraries) throws IOException {
        var template = launcher.launch(profile.limits());
        try {
            GuestProgram.load(profile, template.input());
            boolean stdinIsFile = profile.limits().judged();
            var modules =
                    Kind.of(profile).bare() ? List.of() : profile.runtime().modules();
            Frame.json(
                            Frame.Kind.TEMPLATE,
                            Map.of(
                                    "runtime",
                                    profile.runtime().entry(),
                                    "modules",
                                    modules,
                                    "libraries",
                                    libraries,
                                    "layer",
                                    Mount.isScratch(Mount.ROOT, profile.limits()),
                                    "stdin_is_file",
                                    stdinIsFile))
                    .writeTo(template.input());
            for (var library : List.copyOf(libraries)) {
                try {
                    awaitReady(template, LIBRARY_LIMIT);
                } catch (IOException e) {
                    libraries.remove(library);
                    throw e;
                }
            }
            awaitReady(template, START_LIMIT);
            return template;
        } catch (IOException | RuntimeException e) {
            template.close();
            throw e;
        }
    }

    private static void awaitReady(NativeGuest template, Duration limit) throws IOException {
        try (var _ = new Alarm(limit, template::kill)) {
            Frame.read(template.output()).expect(Frame.Kind.READY);
        }
    }
}
