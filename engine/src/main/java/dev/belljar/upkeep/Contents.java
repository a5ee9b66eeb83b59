package dev.belljar.upkeep;

import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.util.Optional;

/** The blobs that a store's versions name. For one thread. */
final class Contents {
    static final String ALTERED = "it does not match its hash";

    interface Source {
        InputStream open(String sha256) throws IOException;
    }

    record Examined(long size, Optional<String> fault) {}

    interface Visitor {
        void visit(VersionsAudit.Named blob) throws IOException;
    }

    private final Store store;

    Contents(Store store) {
        this.store = store;
    }

    /** In the order of their hashes. No prune removes one during its visit, and none waits for more than a few. */
    void forEach(Visitor visitor) throws IOException {
        if (store.file().format() < VersionsAudit.FIRST_FORMAT) {
            return;
        }
        for (String last = ""; ; ) {
            String after = last;
            try (var _ = store.blobs().reading()) {
                var some = store.read(handle -> new VersionsAudit(handle).contentAfter(after));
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

    /** What is wrong with the store's blob, if anything. */
    Optional<String> fault(String sha256) {
        return examine(sha256, store.blobs()::inspect).fault();
    }

    static Examined examine(String sha256, Source source) {
        if (!DataDirectory.isSha256(sha256)) {
            return new Examined(0, Optional.of("that is no hash"));
        }
        var digest = Sha256.start();
        try (var content = source.open(sha256)) {
            long size = content.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            return new Examined(size, Sha256.finish(digest).equals(sha256) ? Optional.empty() : Optional.of(ALTERED));
        } catch (IOException e) {
            return new Examined(0, Optional.of(Text.reason(e)));
        }
    }

    /** Tells of each version that has this content. */
    void report(String sha256, String fault, Findings findings) {
        String file = DataDirectory.isSha256(sha256) ? store.blobs().place(sha256) : Text.quote(sha256);
        var _ = store.read(handle -> {
            new VersionsAudit(handle)
                    .versionsOf(
                            sha256,
                            version -> findings.damage(version + " cannot be read from " + file + ": " + fault + "."));
            return sha256;
        });
    }

    void checkSize(VersionsAudit.Named blob, long size, Findings findings) {
        if (blob.leastSize() != size || blob.greatestSize() != size) {
            report(
                    blob.sha256(),
                    "the file is sound, but the database does not give it its " + size + " bytes",
                    findings);
        }
    }
}
