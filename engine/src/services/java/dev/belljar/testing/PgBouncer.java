package dev.belljar.testing;

import java.io.IOException;
import java.nio.file.Files;
import org.jdbi.v3.core.Jdbi;

/** A running PgBouncer, with its default settings. */
public final class PgBouncer extends Service {
    private final Postgres upstream;

    public PgBouncer(Postgres upstream) throws IOException {
        super("pgbouncer");
        this.upstream = upstream;
        Files.writeString(folder.resolve("upstream"), Integer.toString(upstream.port));
        start();
    }

    /** The same database, by way of this. */
    public String before(String database) {
        return database.replace(":" + upstream.port + "/", ":" + port + "/");
    }

    @Override
    void probe() {
        Jdbi.open("jdbc:postgresql://127.0.0.1:" + port + "/postgres", "belljar", "belljar-test")
                .close();
    }
}
