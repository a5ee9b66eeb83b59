package dev.belljar.upkeep;

import dev.belljar.core.Text;
import dev.belljar.project.Audit;
import dev.belljar.store.DataDirectory;
import dev.belljar.store.Store;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;

/** The blobs that a store's versions name. For one thread. */
final class Contents {
    static final String ALTERED = "it does not match its hash";

    interface Visitor {
        void visit(Audit.Named blob) throws IOException;
    }

    private final Store store;
    private final DataDirectory data;
    private final Copier copier = new Copier();

    Contents(Store store, DataDirectory data) {
        this.store = store;
        this.data = data;
    }

    /** In the order of their hashes. No prune removes one during its visit, and none waits for more than a few. */
    void forEach(Visitor visitor) throws IOException {
        if (store.file().format() < Audit.FIRST_FORMAT) {
            return;
        }
        for (String last = ""; ; ) {
            String after = last;
            try (var _ = store.blobs().reading()) {
                var some = store.read(handle -> new Audit(handle).contentAfter(after));
                if (some.isEmpty()) {
                    return;
                }
                for (var blob : some) {
                    visitor.visit(blob);
                }
                last = some.getLast().sha256();
            }
        }
    }

    /** What is wrong with its file, if anything. */
    Optional<String> fault(String sha256) throws IOException {
        if (!DataDirectory.isSha256(sha256)) {
            return Optional.of("that is no hash");
        }
        try {
            var file = data.blob(sha256);
            return copier.copy(file, Copier.size(file), OutputStream.nullOutputStream())
                            .equals(sha256)
                    ? Optional.empty()
                    : Optional.of(ALTERED);
        } catch (Copier.Unreadable e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** Tells of each version that has this content. */
    void report(String sha256, String fault, Findings findings) {
        String file = DataDirectory.isSha256(sha256) ? DataDirectory.blobName(sha256) : Text.quote(sha256);
        var _ = store.read(handle -> {
            new Audit(handle)
                    .versionsOf(
                            sha256,
                            version -> findings.damage(version + " cannot be read from " + file + ": " + fault + "."));
            return sha256;
        });
    }

    void checkSize(Audit.Named blob, long size, Findings findings) {
        if (blob.leastSize() != size || blob.greatestSize() != size) {
            report(
                    blob.sha256(),
                    "the file is sound, but the database does not give it its " + size + " bytes",
                    findings);
        }
    }
}
