package dev.belljar.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.ScratchFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlobCacheTest {
    @Test
    void thoseWhoWaitedForAFetchShareItsFailureAndLaterOnesTryAgain(@TempDir Path data) throws IOException {
        var locks = new DataDirectory(data).locks();
        try (var cache = new BlobCache(ByteSize.mebibytes(1), () -> new ScratchFolder(data, locks))) {
            BlobCache.Filler working = file -> Files.writeString(file, "x");
            var second = new FutureTask<>(() -> cache.open("hash", 1, working));

            assertThatThrownBy(() -> cache.open("hash", 1, _ -> {
                        var waiter = Thread.ofPlatform().start(second);
                        while (waiter.getState() != Thread.State.WAITING) {
                            Thread.onSpinWait();
                        }
                        throw new BelljarException(ErrorCode.UNAVAILABLE, "It hung.");
                    }))
                    .hasMessage("It hung.");

            assertThatThrownBy(second::get).hasMessageContaining("It hung.");
            try (var later = cache.open("hash", 1, working)) {
                assertThat(later.size()).isOne();
            }
        }
    }
}
