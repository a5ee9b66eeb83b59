package dev.belljar.config;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The values in force. Each was checked when it was read, so asking for one cannot fail. Immutable. */
public final class Settings {
    private static final String IMAGE_FALLBACK_VARIABLE = "AXIS_CODE_SANDBOX_IMAGE";

    private final Map<String, String> values;

    /** Where the data and the settings file are when nothing names them. */
    private final List<Path> usualPlaces;

    /** Those that were given as flags, so that another command would have to repeat them. */
    private final Set<String> typed;

    private final boolean serving;

    private Settings(Map<String, String> values, List<Path> usualPlaces, Set<String> typed, boolean serving) {
        this.serving = serving;
        this.typed = Set.copyOf(typed);
        this.usualPlaces = usualPlaces;
        this.values = Map.copyOf(values);
    }

    /** The defaults alone: no variable or file is read, except to find the data directory. */
    public static Settings defaults() {
        return defaults(System.getenv());
    }

    private static Settings defaults(Map<String, String> environment) {
        var data = xdg(environment, "XDG_DATA_HOME", ".local/share");
        return new Settings(
                Map.of(Options.DATA.name(), data.toString()), List.of(data, usualFile(environment)), Set.of(), false);
    }

    /** Reads flags (by setting name), then variables, then the settings file; the first to name a setting wins. */
    public static Settings load(Map<String, String> flags, Map<String, String> environment) {
        var given = new Settings(Map.of(), List.of(), Set.of(), false);
        String fallbackImage = environment.getOrDefault(IMAGE_FALLBACK_VARIABLE, "");
        if (!fallbackImage.isEmpty()) {
            given = given.with(Options.IMAGE, fallbackImage, IMAGE_FALLBACK_VARIABLE);
        }
        for (var setting : Options.all()) {
            String flag = flags.get(setting.name());
            String variable = environment.getOrDefault(setting.variable(), "");
            if (flag != null) {
                given = given.with(setting, flag, setting.flag());
            } else if (!variable.isEmpty()) {
                given = given.with(setting, variable, setting.variable());
            }
        }

        var file = given.find(Options.CONFIG)
                .or(() -> Optional.of(usualFile(environment)).filter(Files::exists));
        var settings = defaults(environment);
        if (file.isPresent()) {
            settings = SettingsFile.apply(file.get(), settings);
        }
        var merged = new HashMap<>(settings.values);
        merged.putAll(given.values);
        return new Settings(merged, settings.usualPlaces, given.typed, false);
    }

    /** The variables that look like settings and are none, so that a misspelt one does not pass unseen. */
    public static List<String> unknownVariables(Map<String, String> environment) {
        var known = Options.all().stream().map(Setting::variable).toList();
        return environment.keySet().stream()
                .filter(name -> name.startsWith("BELLJAR_") && !known.contains(name))
                .sorted()
                .toList();
    }

    /** A copy with one value changed, written as on the command line. */
    public Settings with(Setting<?> setting, String value) {
        return with(setting, value, setting.flag());
    }

    Settings with(Setting<?> setting, String value, String source) {
        try {
            var _ = setting.parser().apply(value);
        } catch (IllegalArgumentException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    source + (setting.isSecret() ? " is not valid: " : " cannot be \"" + value + "\": ")
                            + e.getMessage() + ".",
                    e);
        }
        var changed = new HashMap<>(values);
        changed.put(setting.name(), value);
        var flags = new HashSet<>(typed);
        if (source.equals(setting.flag())) {
            flags.add(setting.name());
        }
        return new Settings(changed, usualPlaces, flags, serving);
    }

    /** A copy in which the setting has its default. */
    public Settings without(Setting<?> setting) {
        var changed = new HashMap<>(values);
        changed.remove(setting.name());
        return new Settings(changed, usualPlaces, typed, serving);
    }

    /** A copy for a server, whose callers must not learn where its store is. */
    public Settings serving() {
        return new Settings(values, usualPlaces, typed, true);
    }

    public boolean isServing() {
        return serving;
    }

    /** A copy whose {@link #storeFlags} name its paths even if they were not typed, for a command in another shell. */
    public Settings pinningPaths() {
        var flags = new HashSet<>(typed);
        flags.addAll(List.of(Options.CONFIG.name(), Options.DATA.name()));
        return new Settings(values, usualPlaces, flags, serving);
    }

    /** The {@link #flags} that bring another command to this store. */
    public String storeFlags() {
        return flags(
                Options.CONFIG,
                Options.DATA,
                StorageOptions.DATABASE,
                StorageOptions.BLOBS,
                StorageOptions.S3_ENDPOINT,
                StorageOptions.S3_REGION);
    }

    /**
     * Those of these that were typed, each after a space. What came from a variable or the file is left to those: a
     * flag without its password would override them.
     */
    public String flags(Setting<?>... settings) {
        var line = new StringBuilder();
        for (var setting : settings) {
            find(setting)
                    .filter(_ -> typed.contains(setting.name()))
                    .map(value -> value instanceof DatabaseUrl address ? address.withoutSecrets() : value.toString())
                    .ifPresent(value -> line.append(" " + setting.flag() + " " + Shell.word(value)));
        }
        return line.toString();
    }

    /** The value of a setting that has a default. */
    public <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow(() -> new IllegalStateException(setting.name() + " has no default"));
    }

    public <T> Optional<T> find(Setting<T> setting) {
        return Optional.ofNullable(values.get(setting.name()))
                .or(setting::fallback)
                .map(setting.parser());
    }

    /** Whether it has been given a value, in place of its default. */
    public boolean isSet(Setting<?> setting) {
        return values.containsKey(setting.name());
    }

    /** The data, the settings file and key files, and the usual places that another start of Belljar would read. */
    public List<Path> ownFiles() {
        return Stream.of(
                        find(Options.DATA).stream(),
                        find(Options.CONFIG).stream(),
                        find(ReceiptOptions.SIGNING_KEY).stream(),
                        find(TestgenOptions.MODEL_KEY_FILE).stream(),
                        usualPlaces.stream())
                .flatMap(paths -> paths)
                .distinct()
                .toList();
    }

    private static Path usualFile(Map<String, String> environment) {
        return xdg(environment, "XDG_CONFIG_HOME", ".config").resolve("config.toml");
    }

    private static Path xdg(Map<String, String> environment, String variable, String underHome) {
        var named = Path.of(environment.getOrDefault(variable, ""));
        var home = Path.of(environment.getOrDefault("HOME", System.getProperty("user.home")));
        // A relative value would put state in whatever folder Belljar was started from; the XDG rule is to ignore it.
        return (named.isAbsolute() ? named : home.resolve(underHome)).resolve("belljar");
    }
}
