package dev.belljar.store;

import dev.belljar.store.disk.DataDirectory;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Gatherers;
import org.jdbi.v3.core.Handle;

/** Which object of a bucket holds each blob, and the epochs, within a transaction. */
record BucketTable(Handle handle) {
    private static final int BATCH = 500;

    record Row(String sha256, long epoch, long size) {
        /** Of its object, in the store of this id. */
        String name(String id) {
            return id + "/" + DataDirectory.blobName(sha256) + "." + epoch;
        }
    }

    /** That of new objects. */
    long epoch() {
        return handle.select("SELECT epoch FROM blob_home").mapTo(Long.class).one();
    }

    /** No object of an earlier epoch gets a row any more. */
    long oldestOpen() {
        return handle.select("SELECT oldest_open FROM blob_home")
                .mapTo(Long.class)
                .one();
    }

    long beginEpoch() {
        return handle.select("UPDATE blob_home SET epoch = epoch + 1 RETURNING epoch")
                .mapTo(Long.class)
                .one();
    }

    int closeEpochsBefore(long epoch) {
        return handle.execute("UPDATE blob_home SET oldest_open = ? WHERE oldest_open < ?", epoch, epoch);
    }

    Map<String, Row> find(Collection<String> hashes) {
        var found = new HashMap<String, Row>();
        hashes.stream()
                .gather(Gatherers.windowFixed(BATCH))
                .forEach(some -> handle.createQuery(
                                "SELECT sha256, epoch, size FROM blob_objects WHERE sha256 IN (<hashes>)")
                        .bindList("hashes", some)
                        .map((row, _) -> new Row(row.getString(1), row.getLong(2), row.getLong(3)))
                        .forEach(row -> found.put(row.sha256(), row)));
        return found;
    }

    /** In the order of their hashes, so that two accounts with the same content cannot wait for each other. */
    int add(Collection<Row> rows) {
        rows.stream()
                .sorted(Comparator.comparing(Row::sha256))
                .gather(Gatherers.windowFixed(BATCH))
                .forEach(some -> {
                    try (var batch = handle.prepareBatch("INSERT INTO blob_objects (sha256, epoch, size) VALUES"
                            + " (?, ?, ?) ON CONFLICT (sha256) DO UPDATE SET epoch = excluded.epoch")) {
                        some.forEach(row -> batch.add(row.sha256(), row.epoch(), row.size()));
                        var _ = batch.execute();
                    }
                });
        return rows.size();
    }

    /** The hashes that begin with these digits. */
    List<String> shard(String digits) {
        return handle.select("SELECT sha256 FROM blob_objects WHERE sha256 > ? AND sha256 < ?", digits, digits + "g")
                .mapTo(String.class)
                .list();
    }

    int remove(Collection<String> hashes) {
        return hashes.stream()
                .gather(Gatherers.windowFixed(BATCH))
                .mapToInt(some -> handle.createUpdate("DELETE FROM blob_objects WHERE sha256 IN (<hashes>)")
                        .bindList("hashes", some)
                        .execute())
                .sum();
    }
}
