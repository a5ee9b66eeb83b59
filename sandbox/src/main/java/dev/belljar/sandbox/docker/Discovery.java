package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Finds the engine. One that the operator named, in any way, is the only one tried: code must not go elsewhere.
 *
 * @param run the system's folder of sockets
 */
public record Discovery(Map<String, String> environment, Path home, Path run) {
    private static final int PLAIN_PORT = 2375;
    private static final List<String> UNDER_HOME = List.of(
            ".docker/run/docker.sock",
            ".docker/desktop/docker.sock",
            ".colima/default/docker.sock",
            ".orbstack/run/docker.sock",
            ".rd/docker.sock",
            ".local/share/containers/podman/machine/podman.sock");

    public static Discovery ofThisProcess() {
        return new Discovery(System.getenv(), Path.of(System.getProperty("user.home")), Path.of("/var/run"));
    }

    public Engine connect(Optional<String> setting) {
        var named = setting.map(host -> address(host, "--docker-host"))
                .or(() -> variable("DOCKER_HOST").map(host -> address(host, "DOCKER_HOST")))
                .or(this::currentContext);
        return named.map(Engine::connect).orElseGet(this::firstThatAnswers);
    }

    private Engine firstThatAnswers() {
        var failures = new ArrayList<NotConfiguredException>();
        for (var socket : usualSockets()) {
            if (!Files.notExists(socket)) {
                try {
                    return Engine.connect(address("unix://" + socket, "A usual socket"));
                } catch (NotConfiguredException e) {
                    failures.add(e);
                }
            }
        }
        if (failures.isEmpty()) {
            throw new NotConfiguredException(
                    Reason.DOCKER_UNREACHABLE,
                    "No Docker daemon was found: DOCKER_HOST is not set, and there is no socket at "
                            + usualSockets().getFirst() + " or where Docker Desktop, rootless Docker and Podman"
                            + " keep theirs.",
                    "Install and start Docker or Podman, or name an engine with --docker-host.");
        }
        throw new NotConfiguredException(
                Reason.DOCKER_UNREACHABLE,
                failures.stream().map(NotConfiguredException::detail).collect(Collectors.joining(" ")),
                failures.stream()
                        .map(NotConfiguredException::remediation)
                        .distinct()
                        .collect(Collectors.joining(" ")));
    }

    private List<Path> usualSockets() {
        var own = variable("XDG_RUNTIME_DIR").map(Path::of);
        var sockets = new ArrayList<>(List.of(run.resolve("docker.sock")));
        own.ifPresent(folder -> sockets.add(folder.resolve("docker.sock")));
        UNDER_HOME.forEach(path -> sockets.add(home.resolve(path)));
        own.ifPresent(folder -> sockets.add(folder.resolve("podman/podman.sock")));
        sockets.add(run.resolve("podman/podman.sock"));
        return sockets;
    }

    private Optional<URI> currentContext() {
        var folder = variable("DOCKER_CONFIG").map(Path::of).orElse(home.resolve(".docker"));
        String name = variable("DOCKER_CONTEXT")
                .orElseGet(() -> read(folder.resolve("config.json"))
                        .path("currentContext")
                        .asText(""));
        if (name.isEmpty() || name.equals("default")) {
            return Optional.empty();
        }
        String source = "The docker context " + name;
        String key = sha256(name);
        String host = read(folder.resolve("contexts/meta/" + key + "/meta.json"))
                .at("/Endpoints/docker/Host")
                .asText("");
        if (host.isEmpty()) {
            throw new NotConfiguredException(
                    Reason.DOCKER_UNREACHABLE,
                    source + " is not defined under " + folder + ".",
                    "Choose another with `docker context use`, or name an engine with --docker-host.");
        }
        if (Files.exists(folder.resolve("contexts/tls/" + key))) {
            throw unsupported(source + " uses TLS");
        }
        return Optional.of(address(host, source));
    }

    private URI address(String host, String source) {
        try {
            if (host.startsWith("unix:///")) {
                return new URI("unix", "", host.substring("unix://".length()), null, null);
            }
            var uri = new URI(host);
            if ("tcp".equals(uri.getScheme()) && uri.getHost() != null) {
                if (variable("DOCKER_TLS_VERIFY")
                        .or(() -> variable("DOCKER_TLS"))
                        .isPresent()) {
                    throw unsupported("The environment asks for TLS to the engine");
                }
                int port = uri.getPort() < 0 ? PLAIN_PORT : uri.getPort();
                return new URI("tcp", null, uri.getHost(), port, uri.getPath(), null, null);
            }
        } catch (URISyntaxException e) {
            throw unsupported(source + " is not a URL");
        }
        throw unsupported(source + " is " + host);
    }

    private static NotConfiguredException unsupported(String what) {
        return new NotConfiguredException(
                Reason.DOCKER_UNREACHABLE,
                what + ", and Belljar reaches an engine only by unix:///PATH or plain tcp://HOST:PORT.",
                "Name such an address with --docker-host. `ssh -L` can forward a remote engine's socket.");
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    /** Like the docker command, this takes a file that it cannot read for an empty one. */
    private static JsonNode read(Path file) {
        try {
            return Json.MAPPER.readTree(file.toFile());
        } catch (IOException e) {
            return Json.object();
        }
    }

    private static String sha256(String text) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }
}
