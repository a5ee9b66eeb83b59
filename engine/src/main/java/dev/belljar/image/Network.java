package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How this machine reaches the registries: its proxies, mirrors and certificate authorities. A build borrows them.
 *
 * @param ownName this machine's, for a build whose loopback is another machine's
 */
public record Network(
        Map<String, String> environment, String debianMirror, String condaMirror, Optional<String> ownName) {
    public static final String DEBIAN = "http://deb.debian.org/debian";
    public static final String CONDA_FORGE = "https://conda.anaconda.org/conda-forge";

    private static final int MAX_FILE = 4 << 20;
    private static final Pattern ADDRESS = Pattern.compile("https?://[\\w.:@%~+/\\[\\]-]{1,500}");
    private static final Pattern BORROWED = Pattern.compile("(?i)(https?|all|no)_proxy"
            + "|pip_((extra_)?index_url|trusted_host|proxy|(default_)?timeout|retries)"
            + "|npm_config_(registry|(https_|no)?proxy|strict_ssl)");
    private static final Pattern APT_PROXY = Pattern.compile("(?i)Acquire::https?::Proxy(::\\S+)? .*");
    /** As a host: neither part of a longer name, nor a folder, user or password. */
    private static final Pattern LOOPBACK =
            Pattern.compile("(?i)(?<![\\w.-]|[^/]/)(localhost|127(\\.\\d{1,3}){3}|\\[::1])(?![\\w.-]|[^\\s/,\\x00]*@)");

    private static final List<String> AUTHORITY_VARIABLES =
            List.of("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS");
    private static final List<String> AUTHORITY_FILES =
            List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem");

    public Network {
        debianMirror = checked("--debian-mirror", debianMirror);
        condaMirror = checked("--conda-mirror", condaMirror);
    }

    public Network(Map<String, String> environment, String debianMirror, String condaMirror) {
        this(environment, debianMirror, condaMirror, Optional.empty());
    }

    public static Network ofThisProcess() {
        return new Network(System.getenv(), DEBIAN, CONDA_FORGE);
    }

    public Network withOwnName(String name) {
        return new Network(environment, debianMirror, condaMirror, Optional.of(name));
    }

    List<String> aptSources(String suite) {
        String mirror = reachable(debianMirror);
        return List.of(
                "deb " + mirror + " " + suite + " main",
                "deb " + mirror + " " + suite + "-updates main",
                "deb " + mirror + "-security " + suite + "-security main");
    }

    String mirrored(String url) {
        return url.replace(CONDA_FORGE, reachable(condaMirror));
    }

    /** At the places where images/steps/build.sh has each program look. */
    Map<String, byte[]> files() {
        var home = Path.of(environment.getOrDefault("HOME", System.getProperty("user.home")));
        var config = variable("XDG_CONFIG_HOME").orElse(home.resolve(".config"));
        var pip = variable("PIP_CONFIG_FILE").orElse(config.resolve("pip/pip.conf"));
        var texts = Map.of(
                "environment", variables(),
                "authorities.pem", authorities(),
                "proxies.conf", aptProxies(),
                "site/pip/pip.conf", read(Path.of("/etc/pip.conf")),
                "home/.pip/pip.conf", read(home.resolve(".pip/pip.conf")),
                "home/.config/pip/pip.conf", read(pip),
                "home/.npmrc", read(variable("NPM_CONFIG_USERCONFIG").orElse(home.resolve(".npmrc"))));
        var files = new HashMap<String, byte[]>();
        texts.forEach((path, text) -> files.put(path, reachable(text).getBytes(UTF_8)));
        return files;
    }

    private String reachable(String settings) {
        return ownName.map(LOOPBACK.matcher(settings)::replaceAll).orElse(settings);
    }

    private String variables() {
        return environment.entrySet().stream()
                .filter(each -> BORROWED.matcher(each.getKey()).matches())
                .map(each -> each.getKey() + "=" + each.getValue() + "\0")
                .collect(Collectors.joining());
    }

    /** In PEM. */
    public String authorities() {
        return Stream.concat(
                        AUTHORITY_VARIABLES.stream().map(environment::get).filter(Objects::nonNull),
                        AUTHORITY_FILES.stream())
                .distinct()
                .map(file -> read(Path.of(file)))
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n"));
    }

    private static String aptProxies() {
        try (var settings = new ProcessBuilder("apt-config", "dump")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .inputReader(UTF_8)) {
            return settings.lines().filter(APT_PROXY.asMatchPredicate()).collect(Collectors.joining("\n", "", "\n"));
        } catch (IOException e) {
            return ""; // This machine has no apt.
        }
    }

    private Optional<Path> variable(String name) {
        return Optional.ofNullable(environment.get(name))
                .filter(value -> !value.isEmpty())
                .map(Path::of);
    }

    /** A file that cannot be read is no setting, as it is none to the program that it is meant for. */
    private static String read(Path file) {
        try (var in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MAX_FILE), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }

    private static String checked(String flag, String address) {
        if (!ADDRESS.matcher(address).matches()) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, flag + " must be an http or https address.");
        }
        return address.replaceFirst("/+$", "");
    }
}
