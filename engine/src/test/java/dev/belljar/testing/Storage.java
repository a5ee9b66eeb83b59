package dev.belljar.testing;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Where a test's state is kept. A data directory stands for its state, wherever that is. */
public enum Storage {
    SQLITE_AND_FOLDER,
    POSTGRES_AND_S3;

    private static final Map<Path, Map<String, String>> ELSEWHERE = new ConcurrentHashMap<>();

    /** A test that takes these is tagged "storage", so that ./test cluster finds it. */
    public static List<Storage> selected() {
        if (Selected.asksFor("cluster")) {
            return List.of(POSTGRES_AND_S3);
        }
        return Selected.allows("cluster") ? List.of(values()) : List.of(SQLITE_AND_FOLDER);
    }

    /** From now on, the state of this directory is of this kind. */
    public void assign(Path data) {
        if (this == POSTGRES_AND_S3) {
            var s3 = S3Server.shared();
            ELSEWHERE.put(data, Map.of("database", Postgres.shared().newDatabase(), "blobs", s3.newPlace()));
        }
    }

    public static Settings settings(Path data) {
        return settings(Settings.defaults(), data);
    }

    public static Settings settings(Settings base, Path data) {
        var settings = base.with(Options.DATA, data.toString());
        var places = ELSEWHERE.get(data);
        return places == null
                ? settings
                : withBucket(settings.with(StorageOptions.DATABASE, places.get("database")), places.get("blobs"));
    }

    public static Settings withBucket(Settings settings, String place) {
        return settings.with(StorageOptions.BLOBS, place)
                .with(StorageOptions.S3_ENDPOINT, S3Server.shared().endpoint());
    }

    public static Store store(Path data) {
        return new Store(settings(data));
    }

    /** The hashes of all that is stored or on its way in. */
    public static List<String> blobs(Path data) throws IOException {
        var names = new ArrayList<String>();
        try (var files = Files.walk(data)) {
            files.filter(file ->
                            Files.isRegularFile(file) && data.relativize(file).getNameCount() > 1)
                    .filter(file -> file.startsWith(data.resolve("blobs")) || file.startsWith(data.resolve("incoming")))
                    .forEach(file -> names.add(file.getFileName().toString()));
        }
        settings(data)
                .find(StorageOptions.BLOBS)
                .ifPresent(place -> S3Server.shared()
                        .blobs(place.prefix())
                        .forEach(key -> names.add(key.substring(key.lastIndexOf('/') + 1, key.lastIndexOf('.')))));
        return names;
    }
}
