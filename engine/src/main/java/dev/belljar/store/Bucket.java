package dev.belljar.store;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.store.sql.BlobReaders;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Content in an S3 store, which no transaction covers and where a request may arrive long after it was given up.
 *
 * <p>So an object is named by its hash and an epoch, and a row says which object counts. A sweep begins a new epoch,
 * waits for the uploads of earlier ones, and closes those epochs to new rows. An object of a closed epoch that has no
 * row will never get one, so its removal is safe however late it comes, and whichever locks were lost meanwhile.
 */
final class Bucket implements BlobStorage {
    private static final Logger LOG = LoggerFactory.getLogger(Bucket.class);
    private static final Pattern NAME = Pattern.compile(".*/([0-9a-f]{64})\\.(\\d{1,18})");

    /** Once refused writes have left this much in the bucket, it is swept without being asked. */
    private static final long MOST_ABANDONED = 1L << 30;

    private static final long LEAST_WEIGHT = 16 << 10;

    private final Store store;
    private final S3 s3;
    private final String id;
    private final BlobOwnership ownership;
    private final BlobReaders readers;
    private final BlobCache cache;
    private final AtomicLong abandoned = new AtomicLong();
    private final AtomicBoolean collecting = new AtomicBoolean();
    private volatile boolean refusesUploads;

    /** @param id the store's own, so that one with another database can never remove its objects */
    Bucket(Store store, S3 s3, String id, BlobOwnership ownership, BlobReaders readers, BlobCache cache) {
        this.ownership = ownership;
        this.store = store;
        this.s3 = s3;
        this.id = id;
        this.readers = readers;
        this.cache = cache;
    }

    @Override
    public Delivery deliver(Map<String, Path> files) {
        var upload = new Upload(readers.enter());
        try {
            upload.send(files);
            files.forEach(this::keepCopy);
            return upload;
        } catch (RuntimeException e) {
            upload.close();
            throw e;
        }
    }

    @Override
    public SeekableByteChannel open(String sha256) {
        try {
            var copy = cache.open(sha256);
            return copy.isPresent() ? copy.get() : fetch(row(sha256).orElseThrow(() -> missing(sha256)));
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    @Override
    public void expect(Collection<String> hashes) {
        var lacking = hashes.stream().filter(sha256 -> !cache.has(sha256)).toList();
        if (lacking.size() > 1) {
            var room = new AtomicLong(cache.roomAhead());
            var rows = store.read(handle -> new BucketTable(handle).find(lacking));
            S3.together(
                    lacking.stream()
                            .flatMap(sha256 -> Optional.ofNullable(rows.get(sha256)).stream())
                            .takeWhile(row -> room.addAndGet(-Math.max(row.size(), LEAST_WEIGHT)) >= 0)
                            .toList(),
                    row -> {
                        try {
                            fetch(row).close();
                        } catch (IOException e) {
                            throw Disk.failure(e);
                        }
                    });
        }
    }

    @Override
    public InputStream inspect(String sha256) throws IOException {
        return s3.get(
                row(sha256).orElseThrow(() -> new NoSuchFileException(sha256)).name(id));
    }

    @Override
    public String place(String sha256) {
        return s3.address() + id + "/" + DataDirectory.blobName(sha256) + ".*";
    }

    @Override
    public SweepResult sweep(BiFunction<Handle, String, Set<String>> named) {
        for (int number = 0; number < 256; number++) {
            String digits = "%02x".formatted(number);
            var doomed = store.read(handle -> unnamed(handle, digits, named));
            if (!doomed.isEmpty()) {
                // They may have read the row of a version that has gone, and not yet that of its object.
                readers.outwait();
                var _ = store.transaction(handle -> {
                    doomed.retainAll(unnamed(handle, digits, named));
                    return new BucketTable(handle).remove(doomed);
                });
                doomed.forEach(cache::forget);
            }
        }
        return collect();
    }

    @Override
    public SweepResult measure(BiFunction<Handle, String, Set<String>> named) {
        long epoch = store.read(handle -> new BucketTable(handle).epoch());
        var swept = new ArrayList<SweepResult>();
        list(objects -> {
            var hashes = hashes(objects.keySet(), epoch + 1);
            var needed = new HashSet<>(hashes.values());
            var inUse = store.read(handle -> hashes.values().stream()
                    .map(sha256 -> sha256.substring(0, 2))
                    .distinct()
                    .flatMap(digits -> named.apply(handle, digits).stream().filter(needed::contains))
                    .toList());
            swept.add(weigh(objects, except(hashes.keySet(), inUse)));
        });
        return swept.stream().reduce(SweepResult.NOTHING, SweepResult::plus);
    }

    @Override
    public void check() {
        // Anyone can ask for this, and is not told the address.
        BlobLocation.requireMark(s3, id, "the bucket");
        // A store that is full or read-only still answers the above.
        if (refusesUploads) {
            s3.putText(id + "/probe", "Belljar has tried whether it can write here.\n");
            refusesUploads = false;
        }
    }

    @Override
    public void close() {
        try (s3) {
            cache.close();
        }
    }

    /** Removes the objects that have no row. */
    private SweepResult collect() {
        var open = new AtomicLong();
        var swept = new ArrayList<SweepResult>();
        list(objects -> {
            if (open.get() == 0 && !rowless(objects.keySet(), Long.MAX_VALUE).isEmpty()) {
                open.set(nextEpoch());
            }
            var dead = rowless(objects.keySet(), open.get());
            if (!dead.isEmpty()) {
                readers.outwait();
                // Each time, since another may claim the bucket during a long sweep.
                ownership.require();
                S3.together(dead, s3::delete);
                swept.add(weigh(objects, dead));
            }
        });
        return swept.stream().reduce(SweepResult.NOTHING, SweepResult::plus);
    }

    private void list(Consumer<Map<String, Long>> pages) {
        s3.list(id + "/" + DataDirectory.BLOBS + "/", pages);
    }

    private static SweepResult weigh(Map<String, Long> sizes, Set<String> names) {
        return SweepResult.of(
                names.stream().map(name -> sizes.getOrDefault(name, 0L)).toList());
    }

    /** Returns the new epoch, once all before it are closed. */
    private long nextEpoch() {
        long epoch = store.transaction(handle -> new BucketTable(handle).beginEpoch());
        readers.outwait();
        var _ = store.transaction(handle -> new BucketTable(handle).closeEpochsBefore(epoch));
        return epoch;
    }

    private Set<String> rowless(Set<String> names, long beforeEpoch) {
        var hashes = hashes(names, beforeEpoch);
        return except(hashes.keySet(), hashes.values());
    }

    /** The names, less those that the rows of these blobs give. */
    private Set<String> except(Set<String> names, Collection<String> hashes) {
        var rest = new HashSet<>(names);
        store.read(handle -> new BucketTable(handle).find(hashes)).values().forEach(row -> rest.remove(row.name(id)));
        return rest;
    }

    /** Of the objects with these names, by name. */
    private static Map<String, String> hashes(Set<String> names, long beforeEpoch) {
        return names.stream()
                .map(NAME::matcher)
                .filter(parts -> parts.matches() && Long.parseLong(parts.group(2)) < beforeEpoch)
                .collect(Collectors.toMap(parts -> parts.group(), parts -> parts.group(1)));
    }

    private static Set<String> unnamed(Handle handle, String digits, BiFunction<Handle, String, Set<String>> named) {
        var hashes = new HashSet<>(new BucketTable(handle).shard(digits));
        if (!hashes.isEmpty()) {
            hashes.removeAll(named.apply(handle, digits));
        }
        return hashes;
    }

    private Optional<BucketTable.Row> row(String sha256) {
        return Optional.ofNullable(store.read(handle -> new BucketTable(handle).find(List.of(sha256)))
                .get(sha256));
    }

    private SeekableByteChannel fetch(BucketTable.Row row) throws IOException {
        return cache.open(row.sha256(), row.size(), file -> {
            var digest = Sha256.start();
            try (var copy = FileChannel.open(file, Set.of(CREATE_NEW, WRITE), Disk.PRIVATE_FILE);
                    var content = new DigestInputStream(download(row), digest)) {
                // One byte more, so that a longer object shows without being copied whole.
                var _ = copy.transferFrom(Channels.newChannel(content), 0, row.size() + 1);
            }
            if (!Sha256.finish(digest).equals(row.sha256())) {
                throw damaged(row.sha256(), "does not match its hash in");
            }
        });
    }

    private InputStream download(BucketTable.Row row) {
        try {
            return s3.get(row.name(id));
        } catch (NoSuchFileException e) {
            throw missing(row.sha256());
        }
    }

    private void keepCopy(String sha256, Path file) {
        try {
            cache.open(sha256, Files.size(file), copy -> Files.move(file, copy)).close();
        } catch (IOException | BelljarException e) {
            // It is fetched when it is needed.
        }
    }

    private void abandon(long bytes) {
        if (abandoned.addAndGet(bytes) > MOST_ABANDONED && collecting.compareAndSet(false, true)) {
            abandoned.set(0);
            Thread.startVirtualThread(() -> {
                try {
                    var _ = collect();
                } catch (BelljarException e) {
                    LOG.warn("The objects of refused writes are left for the next prune", e);
                } finally {
                    collecting.set(false);
                }
            });
        }
    }

    private static BelljarException missing(String sha256) {
        return damaged(sha256, "is missing from");
    }

    private static BelljarException damaged(String sha256, String how) {
        return new BelljarException(
                ErrorCode.INTERNAL,
                "The stored content " + sha256 + " " + how + " the S3 store. `belljar fsck` gives the remedies.");
    }

    /** It counts as a reader, so that a sweep waits for it. */
    private final class Upload implements Delivery {
        private final HeldLock place;
        private final Map<String, BucketTable.Row> unpublished = new HashMap<>();
        private long epoch;

        Upload(HeldLock place) {
            this.place = place;
        }

        void send(Map<String, Path> files) {
            epoch = Math.max(ownership.leastEpoch(), store.read(handle -> new BucketTable(handle).epoch()));
            files.forEach((sha256, file) -> unpublished.put(
                    sha256, new BucketTable.Row(sha256, epoch, file.toFile().length())));
            try {
                S3.together(
                        unpublished.values(),
                        row -> s3.put(row.name(id), Objects.requireNonNull(files.get(row.sha256()))));
            } catch (BelljarException e) {
                refusesUploads = true;
                throw e;
            }
        }

        @Override
        public void publish(Handle transaction, Collection<String> hashes) {
            var table = new BucketTable(transaction);
            if (epoch < table.oldestOpen()) {
                throw new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "The connection to the database broke during a prune. Nothing was changed. Try again.");
            }
            var _ = table.add(hashes.stream()
                    .map(sha256 -> Objects.requireNonNull(unpublished.remove(sha256)))
                    .toList());
        }

        @Override
        public void close() {
            place.close();
            unpublished.keySet().forEach(cache::forget);
            abandon(unpublished.values().stream()
                    .mapToLong(row -> Math.max(row.size(), LEAST_WEIGHT))
                    .sum());
        }
    }
}
