package dev.belljar.store.sql;

import dev.belljar.config.DatabaseUrl;
import dev.belljar.core.Sha256;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;

/**
 * Where a database is, as hashes of facts that a copy does not take along. It has stayed in its place if any one of
 * them is as it was: a restart changes some, and a new container others. The first lasts through restarts.
 */
final class DatabaseIdentity {
    private DatabaseIdentity() {}

    static List<String> ofFile(Path database) {
        try {
            var file = database.toRealPath();
            // The folder's too, since a copy may be made of hard links.
            String same = file + " " + Files.getAttribute(file, "unix:ino") + " "
                    + Files.getAttribute(file.resolveSibling(""), "unix:ino");
            return hashes(same, host(), boot() + Files.getAttribute(file, "unix:dev"));
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    /**
     * A dump or a template has other object ids. A copy of the cluster's files has the same, but runs in another
     * server, which is reached in another way.
     */
    static List<String> ofPostgres(Handle handle, DatabaseUrl address) {
        boolean showsCluster = handle.select("SELECT has_function_privilege('pg_control_system()', 'EXECUTE')")
                .mapTo(Boolean.class)
                .one();
        String same = (showsCluster ? ask(handle, "SELECT system_identifier FROM pg_control_system()") : "")
                + ask(
                        handle,
                        "SELECT concat_ws(' ', '', oid, to_regclass('blob_home')::oid) FROM pg_database"
                                + " WHERE datname = current_database()");
        // Only some users are shown the directory.
        String route = address.hosts()
                + ask(
                        handle,
                        "SELECT concat_ws(' ', '', inet_server_addr(), inet_server_port(),"
                                + " (SELECT setting FROM pg_settings WHERE name = 'data_directory'))");
        return hashes(
                same,
                route + host(),
                route + boot(),
                ask(handle, "SELECT extract(epoch FROM pg_postmaster_start_time())"));
    }

    private static List<String> hashes(String same, String... alternatives) {
        return Stream.of(alternatives)
                .map(facts -> Sha256.of(same + "\0" + facts).substring(0, 16))
                .toList();
    }

    private static String ask(Handle handle, String query) {
        return handle.select(query).mapTo(String.class).one();
    }

    private static String host() {
        return systemFile("/etc/machine-id") + systemFile("/proc/sys/kernel/hostname");
    }

    private static String boot() {
        return systemFile("/proc/sys/kernel/random/boot_id");
    }

    /** Empty on macOS. A line at a time, since these give nothing after their first read. */
    private static String systemFile(String path) {
        try {
            return String.join("", Files.readAllLines(Path.of(path)));
        } catch (IOException e) {
            return "";
        }
    }
}
