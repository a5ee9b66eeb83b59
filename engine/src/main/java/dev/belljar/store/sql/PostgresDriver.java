package dev.belljar.store.sql;

import dev.belljar.config.DatabaseUrl;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.jdbi.v3.core.ConnectionFactory;
import org.jdbi.v3.core.JdbiException;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** Connections to PostgreSQL, each set up as a store needs it, and the meaning of their failures. */
public final class PostgresDriver implements ConnectionFactory {
    /** psql's names, where the driver has others. */
    private static final Map<String, String> ALIASES = Map.of(
            "connect_timeout", "connectTimeout",
            "application_name", "ApplicationName",
            "channel_binding", "channelBinding",
            "gssencmode", "gssEncMode");

    /** So that a process which has stalled, or whose machine has gone, keeps no lock for long. */
    private static final String SET_UP = """
        SET lock_timeout = '30s';
        SET tcp_keepalives_idle = 10;
        SET tcp_keepalives_interval = 3;
        SET tcp_keepalives_count = 3;
        SET tcp_user_timeout = '20s';
        SET idle_in_transaction_session_timeout = '%s';
        SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'""";

    private static final String VERIFY_FULL = "verify-full";

    private final String url;
    private final Properties properties = new Properties();
    private final Optional<String> schema;
    private final boolean patient;
    private final Set<Connection> opened = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** @param patient for upkeep, whose statements and transactions may take any time */
    PostgresDriver(DatabaseUrl address, boolean patient) {
        this.url = "jdbc:postgresql://" + address.hosts() + "/" + address.name().replace("+", "%2B");
        this.patient = patient;
        PGProperty.APPLICATION_NAME.set(properties, "belljar");
        PGProperty.CONNECT_TIMEOUT.set(properties, 5);
        PGProperty.LOGIN_TIMEOUT.set(properties, 10);
        PGProperty.SOCKET_TIMEOUT.set(properties, patient ? 0 : 60);
        PGProperty.TCP_KEEP_ALIVE.set(properties, true);
        PGProperty.DEFAULT_ROW_FETCH_SIZE.set(properties, 2000);
        // A standby may be behind, and would let a revoked key in.
        PGProperty.TARGET_SERVER_TYPE.set(properties, "primary");
        PGProperty.HOST_RECHECK_SECONDS.set(properties, 1);
        // The details quote values.
        PGProperty.LOG_SERVER_ERROR_DETAIL.set(properties, false);
        Optional.ofNullable(System.getenv("PGPASSWORD")).ifPresent(given -> PGProperty.PASSWORD.set(properties, given));
        address.parameters().forEach((name, value) -> {
            var known = PGProperty.forName(ALIASES.getOrDefault(name, name));
            if (known == null) {
                // A misspelt sslmode must not pass unseen.
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "--database has the parameter " + Text.quote(name)
                                + ", which PostgreSQL's JDBC driver does not know.");
            }
            known.set(properties, value);
        });
        // The driver would send it in the start-up packet, where PgBouncer refuses it.
        this.schema = Optional.ofNullable((String) properties.remove(PGProperty.CURRENT_SCHEMA.getName()));
        chooseRoots();
    }

    /** Its first statement begins a transaction, within which long results come a part at a time. */
    @Override
    public Connection openConnection() throws SQLException {
        var connection = new Driver().connect(url, properties);
        if (connection == null) {
            throw new SQLException("The driver does not take this address", "08001");
        }
        try (var statement = connection.createStatement()) {
            statement.execute(SET_UP.formatted(patient ? "0" : "10s"));
            if (schema.isPresent()) {
                try (var path = connection.prepareStatement("SELECT set_config('search_path', ?, false)")) {
                    path.setString(1, schema.get());
                    path.execute();
                }
            }
            connection.setAutoCommit(false);
            opened.add(connection);
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    /** Whatever waits on a connection fails at once, and whatever comes next opens a new one. */
    void abortAll() {
        for (var connection : opened.toArray(Connection[]::new)) {
            try {
                connection.abort(Runnable::run);
            } catch (SQLException e) {
                // It is closed already.
            }
        }
    }

    /**
     * Uses Java's own authorities if asked to, in psql's words, or if verify-full has no file of others. Never with a
     * weaker mode: anyone can get a certificate from one of those, for a name of their own.
     */
    private void chooseRoots() {
        String mode = PGProperty.SSL_MODE.getOrNull(properties);
        String roots = PGProperty.SSL_ROOT_CERT.getOrNull(properties);
        if ("system".equals(roots)) {
            if (mode != null && !mode.equals(VERIFY_FULL)) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "--database has sslrootcert=system, which needs sslmode=verify-full.");
            }
        } else if (roots != null
                || !VERIFY_FULL.equals(mode)
                || PGProperty.SSL_FACTORY.isPresent(properties)
                || Files.exists(Path.of(System.getProperty("user.home"), ".postgresql", "root.crt"))) {
            return;
        }
        if (PGProperty.SSL_CERT.isPresent(properties) || PGProperty.SSL_KEY.isPresent(properties)) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "--database has a client certificate, so it needs sslrootcert=FILE, with the server's authority.");
        }
        PGProperty.SSL_MODE.set(properties, VERIFY_FULL);
        PGProperty.SSL_FACTORY.set(properties, DefaultJavaSSLFactory.class.getName());
    }

    /** For a caller, who is not told where the database is. */
    static BelljarException explain(JdbiException failure) {
        var cause = cause(failure);
        String state = cause.map(SQLException::getSQLState).orElse("08");
        if (state.equals("22021")) {
            return new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "An argument has a NUL character, which PostgreSQL cannot hold. Nothing was changed.",
                    failure);
        }
        // In order: the connection, sign-in, no such database, a conflict, resources, shutdown, I/O, a lock, a standby.
        boolean mayPass = Stream.of("08", "28", "3D", "40", "53", "55", "57", "58", "25P03", "25006")
                .anyMatch(state::startsWith);
        if (cause.isEmpty() || !mayPass) {
            return new BelljarException(ErrorCode.INTERNAL, "The database failed. " + words(failure), failure);
        }
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                (state.startsWith("08") || state.startsWith("28") || state.startsWith("3D")
                                ? "The database cannot be reached (SQLSTATE " + state + ")."
                                : "The database is not available. " + words(failure))
                        + (failure instanceof ConnectionPool.Unconfirmed
                                ? " It did not say whether the change was stored. A retry with the same"
                                        + " Idempotency-Key takes effect once."
                                : " Try again shortly."),
                failure);
    }

    /** The server's or the driver's own, without the statement that Jdbi would add. */
    public static String words(JdbiException failure) {
        String words = cause(failure)
                .map(sql -> Objects.requireNonNullElse(sql.getNextException(), sql))
                .map(SQLException::getMessage)
                .flatMap(message -> message.lines().findFirst())
                .orElse(failure.getClass().getSimpleName());
        if (words.contains("PKIX path")) {
            return "Its certificate is from no trusted authority, or has expired. Name the authority with sslrootcert=FILE.";
        }
        return words.endsWith(".") ? words : words + ".";
    }

    private static Optional<SQLException> cause(Throwable failure) {
        for (var each = failure; each != null; each = each.getCause()) {
            if (each instanceof SQLException sql) {
                return Optional.of(sql);
            }
        }
        return Optional.empty();
    }
}
