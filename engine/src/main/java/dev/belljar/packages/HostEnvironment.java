package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.config.NetworkOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** @param root of the system's own settings files */
record HostEnvironment(Map<String, String> environment, Path root) {
    /** Its message does not quote the setting, which may have a password. */
    static final class Unusable extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        Unusable(String why) {
            super(why);
        }
    }

    /** In lower or in upper case. */
    Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name))
                .or(() -> Optional.ofNullable(environment.get(name.toUpperCase(Locale.ROOT))))
                .filter(value -> !value.isBlank());
    }

    Path home() {
        return Path.of(variable("HOME").orElse(System.getProperty("user.home")));
    }

    /** A file that cannot be read is no setting, as it is none to pip or npm. */
    static List<String> lines(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8)
                    .replace("\uFEFF", "")
                    .lines()
                    .toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    /** A setting that is not understood must not leave the public index in a private one's place. */
    static URI url(String setting, String value) {
        try {
            return NetworkOptions.url(value);
        } catch (IllegalArgumentException e) {
            throw new Unusable("this machine's " + setting + " is not usable: " + e.getMessage());
        }
    }

    static URI proxy(String value) {
        return url("proxy", value.contains("://") ? value : "http://" + value);
    }
}
