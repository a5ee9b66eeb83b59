package dev.belljar.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;

/** Short texts that lie beside the content, and so are not copied with a database. A missing one is empty. */
sealed interface BlobMarkers {
    String read(String name);

    void write(String name, String text);

    record InBucket(S3 s3, String id) implements BlobMarkers {
        private static final int LONGEST = 200;

        @Override
        public String read(String name) {
            try (var text = s3.get(id + "/" + name)) {
                return new String(text.readNBytes(LONGEST), UTF_8).strip();
            } catch (IOException e) {
                return "";
            }
        }

        @Override
        public void write(String name, String text) {
            s3.putText(id + "/" + name, text + "\n");
        }
    }

    record InFolder(Store store, DataDirectory data) implements BlobMarkers {
        @Override
        public String read(String name) {
            try {
                return Files.readString(data.path().resolve(DataDirectory.BLOBS).resolve(name))
                        .strip();
            } catch (NoSuchFileException e) {
                return "";
            } catch (IOException e) {
                throw Disk.failure(e);
            }
        }

        @Override
        public void write(String name, String text) {
            var _ = store.using(_ -> {
                try {
                    return replace(name, text);
                } catch (IOException e) {
                    throw Disk.failure(e);
                }
            });
        }

        private String replace(String name, String text) throws IOException {
            data.markUsed();
            var folder = data.path().resolve(DataDirectory.BLOBS);
            var draft = Files.createTempFile(folder, name, null, Disk.PRIVATE_FILE);
            try {
                Disk.flush(Files.writeString(draft, text + "\n"));
                data.giveToOwner(draft);
                Files.move(draft, folder.resolve(name), ATOMIC_MOVE);
                Disk.flush(folder);
                return name;
            } finally {
                Files.deleteIfExists(draft);
            }
        }
    }
}
