package dev.belljar.cli.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.account.Keys;
import dev.belljar.cli.common.StandardStream;
import dev.belljar.cli.common.Terminal;
import dev.belljar.operation.Log;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.slf4j.event.Level;

/** Hands over the key that the first server makes. A stdout that is no terminal is likely a log, so it gets no key. */
final class FirstAdminKey {
    private static final String FILE = "first-admin-key";

    private FirstAdminKey() {}

    static void show(Keys keys, Path data, Log log) {
        var key = keys.firstAdminKey();
        if (key.isEmpty()) {
            return;
        }
        if (StandardStream.OUT.isTerminal()) {
            System.out.println("The admin key, which is shown only this once:\n" + key.get());
            return;
        }
        var file = data.resolve(FILE);
        try {
            write(file, key.get());
            System.out.println("The admin key is in " + Terminal.name(file.toString())
                    + ". Store it elsewhere, and delete that file.");
        } catch (IOException e) {
            log.entry(
                            Level.ERROR,
                            "note",
                            "The admin key could not be written. `belljar keys create --scope admin` makes another.")
                    .because(e)
                    .write();
        }
    }

    /** Always a new file, so that no earlier one lends it a mode or leads elsewhere. */
    private static void write(Path file, String key) throws IOException {
        Files.deleteIfExists(file);
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
        try (var channel = Files.newByteChannel(file, Set.of(CREATE_NEW, WRITE, SYNC), ownerOnly)) {
            channel.write(ByteBuffer.wrap((key + "\n").getBytes(UTF_8)));
        }
    }
}
