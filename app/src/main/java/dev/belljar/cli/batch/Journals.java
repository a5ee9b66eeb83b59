package dev.belljar.cli.batch;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Sha256;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** Where a batch whose results are printed keeps them until it is complete. */
final class Journals {
    private static final Duration ABANDONED_AFTER = Duration.ofDays(30);

    private Journals() {}

    /** The journal of a file of jobs with this kind of result. Those that nobody came back for are removed. */
    static Path of(Settings settings, Path jobs, boolean includesOutput) throws IOException {
        var data = settings.get(Options.DATA);
        var folder = Files.createDirectories(data.resolve("batches"), Disk.PRIVATE_FOLDER);
        new DataDirectory(data).giveToOwner(folder);
        long oldest = Instant.now().minus(ABANDONED_AFTER).toEpochMilli();
        try (var journals = Files.newDirectoryStream(folder)) {
            for (var journal : journals) {
                if (journal.toFile().lastModified() < oldest) {
                    Files.deleteIfExists(journal);
                }
            }
        }
        return folder.resolve(Sha256.of(jobs.toRealPath() + "\n" + includesOutput) + ".jsonl");
    }
}
