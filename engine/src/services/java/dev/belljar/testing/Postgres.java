package dev.belljar.testing;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;

/** A running PostgreSQL. */
public final class Postgres extends Service {
    private static Postgres shared;

    private final AtomicInteger databases = new AtomicInteger();

    public Postgres() {
        super("postgres");
        start();
    }

    private Postgres(Postgres original) {
        super("postgres");
        var data = folder.resolve("data");
        Script.run("pg_basebackup --checkpoint=fast --no-sync -d " + original.address("postgres") + " -D " + data
                + " && chown -R --reference=" + original.folder + " " + data);
        start();
    }

    /** One for all tests of this JVM. A test that stops it starts it again. */
    public static synchronized Postgres shared() {
        if (shared == null) {
            shared = untilExit(new Postgres());
        }
        return shared;
    }

    /** Returns the value for --database. */
    public String newDatabase() {
        return newDatabase("");
    }

    public String newDatabase(String options) {
        String name = "test" + databases.incrementAndGet();
        try (var handle = connect("postgres")) {
            handle.execute("CREATE DATABASE " + name + " " + options);
        }
        return address(name);
    }

    /** Another server, on a base backup of this one. */
    public Postgres baseBackup() {
        return new Postgres(this);
    }

    /** From now on it takes no connection without TLS. */
    public void requireTls(Path chain, Path key) {
        var data = folder.resolve("data");
        stop();
        Script.run("cd " + data + " && cp " + chain + " server.crt && install -m 600 " + key + " server.key"
                + " && chown --reference=. server.* && echo ssl=on >>postgresql.conf"
                + " && echo 'hostssl all all all scram-sha-256' >pg_hba.conf");
        start();
    }

    /** Returns the address of a new database, made by pg_dump. */
    public String dumpAndRestore(String database) {
        String copy = newDatabase();
        Script.run("pg_dump " + database + " | psql -q -v ON_ERROR_STOP=1 " + copy);
        return copy;
    }

    public String address(String name) {
        return "postgresql://belljar:belljar-test@127.0.0.1:" + port + "/" + name;
    }

    /** To the database of this name or address. */
    public Handle connect(String database) {
        String name = database.substring(database.lastIndexOf('/') + 1);
        return Jdbi.open("jdbc:postgresql://127.0.0.1:" + port + "/" + name, "belljar", "belljar-test");
    }

    @Override
    void probe() {
        connect("postgres").close();
    }
}
