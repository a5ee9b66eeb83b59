package dev.belljar.packages;

import dev.belljar.config.NetworkOptions;
import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.sandbox.Protection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.util.IO;

/** The pages and files of the machine's own indexes, for every sandbox. Safe for use by many threads. */
public final class PackageCache implements AutoCloseable {
    /** The parts are to be sent one after another. */
    public record Reply(String type, List<FileChannel> parts) implements AutoCloseable {
        public long size() throws IOException {
            long size = 0;
            for (var part : parts) {
                size += part.size();
            }
            return size;
        }

        @Override
        public void close() {
            parts.forEach(IO::close);
        }
    }

    private record Index(Registry registry, Source source, int place) {}

    private final Settings settings;
    private final HostEnvironment machine;
    private final CacheFolder folder;
    private final Optional<List<String>> allowed;
    private final Map<Registry, ClientSettings> clients = new ConcurrentHashMap<>();
    private final Map<Index, IndexMirror> mirrors = new ConcurrentHashMap<>();

    public PackageCache(Settings settings, Map<String, String> environment) {
        this.settings = settings;
        this.machine = new HostEnvironment(environment, Path.of("/"));
        this.folder = new CacheFolder(
                settings.get(Options.DATA).resolve("packages"), settings.get(NetworkOptions.PACKAGE_CACHE));
        this.allowed = settings.find(NetworkOptions.ALLOWED_PACKAGES);
    }

    /** The request's Accept header chooses among the forms of a page. */
    public Reply get(PackagePath path, String accept, Requester requester) throws PackageRefusal {
        String what = "The " + path.registry().wireName() + " package " + path.name();
        if (allowed.isPresent() && allowed.get().stream().noneMatch(path::isNamedBy)) {
            throw new PackageRefusal(
                    HttpStatus.FORBIDDEN_403, what + " was refused: it is not on the list of `--allowed-packages`.");
        }
        var types = format(path.registry()).types();
        String type = types.stream().filter(accept::contains).findFirst().orElse(types.getLast());
        var reply = new Reply(path.file().isPresent() ? "application/octet-stream" : type, new ArrayList<>());
        try {
            // If one index fails, all do: another might have a stranger's package of the same name.
            for (var mirror : mirrors(path.registry(), path.name())) {
                (path.file().isPresent()
                                ? mirror.file(path.name(), path.file().get(), requester)
                                : mirror.page(path.name(), type, requester))
                        .ifPresent(reply.parts()::add);
            }
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            reply.close();
            throw new PackageRefusal(
                    HttpStatus.BAD_GATEWAY_502, what + " could not be fetched from its index: " + why(e) + ".");
        }
        if (reply.parts().isEmpty()) {
            throw new PackageRefusal(HttpStatus.NOT_FOUND_404, what + " is not in the index, or has no such file.");
        }
        return reply;
    }

    /** Asks the registry's indexes whether they answer. */
    public Protection examine(Registry registry) {
        String name = registry.wireName() + " packages";
        String probe = registry == Registry.PYPI ? "pip" : "npm";
        try {
            for (var mirror : mirrors(registry, probe)) {
                mirror.probe(probe);
            }
            return new Protection.Note(
                    name,
                    "code can install "
                            + allowed.map(_ -> "those of --allowed-packages").orElse("any")
                            + ", through a cache of "
                            + client(registry).sources(probe).stream()
                                    .map(Source::toString)
                                    .collect(Collectors.joining(" and ")));
        } catch (IOException | IllegalArgumentException e) {
            var flag = registry == Registry.PYPI ? NetworkOptions.PYPI_INDEX : NetworkOptions.NPM_REGISTRY;
            return new Protection.Missing(
                    name,
                    "The index cannot be used: " + why(e) + ". Only what is cached can be installed.",
                    "Check " + flag.flag() + ", or else the settings of this machine's " + probe + ".");
        }
    }

    @Override
    public void close() {
        mirrors.values().forEach(IndexMirror::close);
    }

    /** A library's own words could quote an address, and with it a token. */
    private static String why(Exception failure) {
        return switch (failure) {
            case Upstream.Failed _, CacheFolder.NoRoom _, HostEnvironment.Unusable _ ->
                String.valueOf(failure.getMessage());
            case FileSystemException _ -> "the cache's folder cannot be used";
            default -> "its answer broke off, or was malformed";
        };
    }

    private List<IndexMirror> mirrors(Registry registry, String name) {
        var client = client(registry);
        var sources = client.sources(name);
        return IntStream.range(0, sources.size())
                .mapToObj(place -> mirrors.computeIfAbsent(
                        new Index(registry, sources.get(place), place),
                        index -> new IndexMirror(
                                index.source(),
                                place,
                                format(registry),
                                new Upstream(index.source(), client, machine),
                                folder)))
                .toList();
    }

    private ClientSettings client(Registry registry) {
        return clients.computeIfAbsent(registry, _ -> switch (registry) {
            case PYPI -> new PipSettings(machine, settings.find(NetworkOptions.PYPI_INDEX));
            case NPM -> new NpmSettings(machine, settings.find(NetworkOptions.NPM_REGISTRY));
        });
    }

    private static IndexFormat format(Registry registry) {
        return registry == Registry.PYPI ? new SimpleFormat() : new NpmFormat();
    }
}
