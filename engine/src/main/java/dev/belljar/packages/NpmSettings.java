package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** npm's variables, and the system's and the user's npmrc. */
final class NpmSettings implements ClientSettings {
    private static final String PREFIX = "npm_config_";
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)\\??}");

    private final HostEnvironment machine;
    private final Optional<URI> chosen;
    private final Map<String, String> values = new HashMap<>();

    /** @param chosen the only registry, if the operator names one */
    NpmSettings(HostEnvironment machine, Optional<URI> chosen) {
        this.machine = machine;
        this.chosen = chosen;
        machine.variable(PREFIX + "globalconfig")
                .map(file -> Stream.of(Path.of(file)))
                .orElseGet(
                        () -> Stream.of("etc/npmrc", "usr/etc/npmrc", "usr/local/etc/npmrc", "opt/homebrew/etc/npmrc")
                                .map(machine.root()::resolve))
                .forEach(this::read);
        read(machine.variable(PREFIX + "userconfig")
                .map(Path::of)
                .orElse(machine.home().resolve(".npmrc")));
        machine.environment().forEach((name, value) -> {
            if (name.toLowerCase(Locale.ROOT).startsWith(PREFIX) && !value.isEmpty()) {
                String key = name.substring(PREFIX.length());
                values.put(
                        key.startsWith("//")
                                ? key
                                : key.toLowerCase(Locale.ROOT).replace('_', '-'),
                        value);
            }
        });
    }

    @Override
    public List<Source> sources(String name) {
        String scope = name.substring(0, Math.max(0, name.indexOf('/')));
        var source = Source.of(chosen.orElseGet(() -> HostEnvironment.url(
                "npm registry",
                get(scope + ":registry").or(() -> get("registry")).orElse(NpmFormat.DEFAULT_REGISTRY))));
        return List.of(source.orLogin(login(source.base())));
    }

    @Override
    public Optional<Path> authorities() {
        return get("cafile").map(Path::of);
    }

    @Override
    public Optional<URI> proxy() {
        return get("https-proxy").or(() -> get("proxy")).map(HostEnvironment::proxy);
    }

    /** That of the registry's path, or else of the nearest above it. */
    private Optional<String> login(URI base) {
        for (String place = base.getRawSchemeSpecificPart();
                place.length() > 2;
                place = place.replaceFirst("([^/]+|/)$", "")) {
            String at = place + ":";
            var found = get(at + "_authToken")
                    .map(token -> "Bearer " + token)
                    .or(() -> get(at + "_auth").map(encoded -> "Basic " + encoded))
                    .or(() -> get(at + "username")
                            .flatMap(user -> get(at + "_password")
                                    .map(encoded ->
                                            new String(Base64.getMimeDecoder().decode(encoded), UTF_8))
                                    .map(password -> Source.basic(user + ":" + password))));
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }

    private Optional<String> get(String key) {
        return Optional.ofNullable(values.get(key)).filter(value -> !value.matches("|null|false"));
    }

    private void read(Path file) {
        for (String line : HostEnvironment.lines(file)) {
            String[] parts = line.strip().split("\\s*=\\s*", 2);
            if (parts.length == 2 && !parts[0].startsWith("#") && !parts[0].startsWith(";")) {
                String value = parts[1].replaceFirst("\\s+[#;].*", "").replaceFirst("^([\"'])(.*)\\1$", "$2");
                values.put(expand(parts[0]), expand(value));
            }
        }
    }

    private String expand(String text) {
        return VARIABLE.matcher(text)
                .replaceAll(
                        found -> Matcher.quoteReplacement(machine.environment().getOrDefault(found.group(1), "")));
    }
}
