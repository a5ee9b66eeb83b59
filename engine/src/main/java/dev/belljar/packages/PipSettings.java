package dev.belljar.packages;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** pip's variables, its pip.conf files and .netrc. */
final class PipSettings implements ClientSettings {
    private static final String DEFAULT_INDEX = "https://pypi.org/simple";

    private final HostEnvironment machine;

    /** By section and name, such as global.index-url. */
    private final Map<String, String> values = new HashMap<>();

    private final List<Source> sources;

    /** @param chosen the only index, if the operator names one */
    PipSettings(HostEnvironment machine, Optional<URI> chosen) {
        this.machine = machine;
        files().forEach(this::read);
        var own = Stream.concat(
                        Stream.of(get("index-url").orElse(DEFAULT_INDEX)),
                        get("extra-index-url").stream()
                                .flatMap(urls -> Stream.of(urls.strip().split("\\s+"))))
                .map(url -> HostEnvironment.url("pip index", url));
        this.sources = chosen.map(Stream::of)
                .orElse(own)
                .map(url -> Source.of(url).orLogin(netrc(url.getHost())))
                .distinct()
                .toList();
    }

    @Override
    public List<Source> sources(String name) {
        return sources;
    }

    @Override
    public Optional<Path> authorities() {
        return get("cert").map(Path::of);
    }

    @Override
    public Optional<URI> proxy() {
        return get("proxy").map(HostEnvironment::proxy);
    }

    private Optional<String> get(String name) {
        return machine.variable("PIP_" + name.toUpperCase(Locale.ROOT).replace('-', '_'))
                .or(() -> Optional.ofNullable(values.getOrDefault("install." + name, values.get("global." + name))))
                .filter(value -> !value.isBlank());
    }

    /** A later one wins. */
    private List<Path> files() {
        var named = machine.variable("PIP_CONFIG_FILE");
        if (named.equals(Optional.of("/dev/null"))) {
            return List.of();
        }
        var home = machine.home();
        var config = machine.variable("XDG_CONFIG_HOME").map(Path::of).orElse(home.resolve(".config"));
        var files = new ArrayList<>(List.of(
                machine.root().resolve("etc/xdg/pip/pip.conf"), machine.root().resolve("etc/pip.conf")));
        files.addAll(named.map(Path::of)
                .filter(Files::exists)
                .map(List::of)
                .orElse(List.of(
                        home.resolve(".pip/pip.conf"),
                        config.resolve("pip/pip.conf"),
                        home.resolve("Library/Application Support/pip/pip.conf"))));
        return files;
    }

    private void read(Path file) {
        String section = "";
        String key = "";
        for (String line : HostEnvironment.lines(file)) {
            String text = line.strip();
            if (text.isEmpty() || text.startsWith("#") || text.startsWith(";")) {
                continue;
            }
            if (text.startsWith("[") && text.endsWith("]")) {
                section = text.substring(1, text.length() - 1);
                key = "";
            } else if (!key.isEmpty() && Character.isWhitespace(line.charAt(0)) && !text.matches("[\\w-]+\\s*=.*")) {
                values.merge(key, text, (earlier, more) -> earlier + " " + more);
            } else {
                String[] parts = text.split("\\s*[=:]\\s*", 2);
                key = section + "." + parts[0].toLowerCase(Locale.ROOT).replace('_', '-');
                values.put(key, parts.length > 1 ? parts[1] : "");
            }
        }
    }

    private Optional<String> netrc(String host) {
        var file = machine.variable("NETRC").map(Path::of).orElse(machine.home().resolve(".netrc"));
        var lines = HostEnvironment.lines(file).stream()
                .filter(line -> !line.strip().startsWith("#"))
                .toList();
        for (String entry : (" " + String.join(" ", lines)).split("\\s(?:machine|default)\\s+", -1)) {
            var words = List.of(entry.strip().split("\\s+"));
            int login = words.indexOf("login") + 1;
            int password = words.indexOf("password") + 1;
            if (words.getFirst().equalsIgnoreCase(host)
                    && Math.min(login, password) > 0
                    && Math.max(login, password) < words.size()) {
                return Optional.of(Source.basic(words.get(login) + ":" + words.get(password)));
            }
        }
        return Optional.empty();
    }
}
