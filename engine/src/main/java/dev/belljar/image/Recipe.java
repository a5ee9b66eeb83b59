package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What an image holds, as images/toolbox/toolbox.toml lists it. */
public final class Recipe {
    record Archive(String url, String sha256) {}

    record Tool(List<String> apt, List<String> commands, String check) {}

    record PythonPackage(String module, List<String> apt, String check) {}

    /** @param node by Debian's name of the processor */
    record Listing(
            String suite,
            Map<String, List<Archive>> node,
            Map<String, Tool> tools,
            Map<String, PythonPackage> python) {}

    private static final class Shipped {
        static final Recipe TOOLBOX = parse(resource("toolbox/toolbox.toml"), resource("toolbox/requirements.txt"));
    }

    private final Listing listing;
    private final String lock;

    private Recipe(Listing listing, String lock) {
        this.listing = listing;
        this.lock = lock;
    }

    public static Recipe toolbox() {
        return Shipped.TOOLBOX;
    }

    /** The lock is pip's requirements, each with its hashes. */
    public static Recipe parse(String toml, String lock) {
        try {
            var mapper = TomlMapper.builder()
                    .defaultSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY))
                    .build();
            return new Recipe(mapper.readValue(toml, Listing.class), lock);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<String> commands() {
        return listing.tools().values().stream()
                .flatMap(tool -> tool.commands().stream())
                .toList();
    }

    /** By their names on PyPI. */
    public List<String> pythonPackages() {
        return List.copyOf(listing.python().keySet());
    }

    /** From the name that is imported to the name on PyPI. */
    public Map<String, String> pythonModules() {
        var modules = new LinkedHashMap<String, String>();
        listing.python().forEach((name, each) -> modules.put(each.module(), name));
        return modules;
    }

    /** Of all that decides the toolbox's content. A build leaves it in /usr/share/belljar/recipe. */
    public String digest() {
        var parts = List.of(listing.suite(), listing.node(), aptPackages(), lock, new TreeMap<>(steps()));
        return "sha256:" + Sha256.of(Json.bytes(parts));
    }

    /** The scripts of a build, by name. */
    static Map<String, String> steps() {
        return Stream.of("build.sh", "finish.sh", "converter.sh", "fetch.py", "fonts.py", "apt.conf")
                .collect(Collectors.toMap(name -> name, name -> resource("steps/" + name)));
    }

    Listing listing() {
        return listing;
    }

    String lock() {
        return lock;
    }

    List<String> aptPackages() {
        return Stream.concat(
                        listing.tools().values().stream().map(Tool::apt),
                        listing.python().values().stream().map(PythonPackage::apt))
                .flatMap(List::stream)
                .toList();
    }

    /** The text of a file under images/. */
    static String resource(String file) {
        try (var in = Recipe.class.getResourceAsStream("/dev/belljar/images/" + file)) {
            if (in == null) {
                throw new IllegalStateException("The build lacks images/" + file);
            }
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
