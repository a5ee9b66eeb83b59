package dev.belljar.client;

import dev.belljar.client.internal.Failure;
import dev.belljar.client.internal.HttpTransport;
import dev.belljar.client.internal.Operation;
import dev.belljar.client.internal.Transport;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Runs code in Belljar's sandboxes, on a server or, from {@code dev.belljar.embedded.EmbeddedBelljar}, in this process.
 *
 * <p>Make one, and share it between threads. Each call blocks until it has a result, and throws {@link
 * BelljarException} if it is refused.
 */
public final class BelljarClient implements AutoCloseable {
    final Connection connection;

    private BelljarClient(Connection connection) {
        this.connection = connection;
    }

    /** {@code Bridge} finds this by its parameter. */
    BelljarClient(Supplier<Transport> transport) {
        try {
            this.connection = new Connection(transport.get(), Connection.USUAL_RETRIES);
        } catch (Failure e) {
            throw BelljarException.of(e);
        }
    }

    /**
     * A client with the default options. It sends nothing yet.
     *
     * @param url such as {@code http://127.0.0.1:8750}; it may have a path
     * @param key from {@code belljar keys create}
     */
    public static BelljarClient connect(String url, String key) {
        return builder(url, key).build();
    }

    /** As {@link #connect}, with options. */
    public static Builder builder(String url, String key) {
        return new Builder(url, key);
    }

    /**
     * A view for one of the application's own users, who has projects, sessions, runs and approvals apart from all
     * others. It costs nothing to make and needs no closing. It cannot be turned into another user's.
     *
     * @param id 1 to 256 printable ASCII characters, with no blank at either end. Never take it from a model
     */
    public BelljarClient forUser(String id) {
        return new BelljarClient(connection.forUser(own(id)));
    }

    /** The id that was given to {@link #forUser}; empty for the account itself. */
    public Optional<String> user() {
        return connection.user();
    }

    /** Runs a program in a fresh sandbox, and keeps nothing. */
    public RunResult run(Language language, String code) {
        return run(RunRequest.of(language, code));
    }

    /** The same, with options. The tool is {@code iliad_code_sandbox}. */
    public RunResult run(RunRequest request) {
        return new RunResult(connection.call(request.call));
    }

    /** The project {@code default}. */
    public Project project() {
        return project("default");
    }

    /** A project, which exists from its first use. */
    public Project project(String name) {
        return new Project(connection, name);
    }

    /** The names of the caller's projects. */
    public List<String> projectNames() {
        return new Reply(connection.perform(Operation.PROJECTS)).strings("projects");
    }

    /** A new Python session in the server's default mode. {@link Project#openSession} gives one with files. */
    public PythonSession openSession() {
        return session(UUID.randomUUID().toString());
    }

    /** The caller's Python session of this id, which begins with its first call if it is not open. */
    public PythonSession session(String id) {
        return new PythonSession(connection, id, Optional.empty());
    }

    /** The caller's open Python sessions: with no user, those of all the account's users too. */
    public List<SessionInfo> sessions() {
        return new Reply(connection.perform(Operation.SESSIONS)).list("sessions", SessionInfo::new);
    }

    /** The caller's sandboxes that last, with their commands and files. */
    public Sandboxes sandboxes() {
        return new Sandboxes(connection);
    }

    /** The calls that wait for a person. On a server this needs a client whose key has the scope {@code approve}. */
    public Approvals approvals() {
        return new Approvals(connection);
    }

    /** The signed receipts of earlier runs, and the keys that signed them. */
    public Receipts receipts() {
        return new Receipts(connection);
    }

    /** The catalogue, as it is now. {@link ModelTools} offers it to a model. */
    public List<ToolInfo> tools() {
        return new Reply(connection.perform(Operation.TOOLS)).list("tools", ToolInfo::new);
    }

    /** Calls any tool by its name, such as one that is newer than this client. */
    public Reply call(String tool, Map<String, ?> arguments) {
        var request = ToolRequest.of(tool);
        for (var argument : arguments.entrySet()) {
            if (argument.getValue() != null) {
                request = request.withArgument(argument.getKey(), argument.getValue());
            }
        }
        return call(request);
    }

    /** The same, with options. */
    public Reply call(ToolRequest request) {
        return new Reply(connection.call(request.call));
    }

    /** Removes a user's sessions, projects, versions and records of runs, for good. Receipts stay. */
    public Erasure eraseUser(String id) {
        return new Erasure(connection.perform(Operation.ERASE_USER, own(id)));
    }

    /** Returns if a recent real run passed, and otherwise throws the cause, such as {@link NotConfiguredException}. */
    public Health health() {
        return new Health(connection.perform(Operation.HEALTH));
    }

    /**
     * Cancels the calls under way, and refuses later ones. An embedded engine ends, with all of its sandboxes. On a view
     * from {@link #forUser} it does nothing.
     */
    @Override
    public void close() {
        if (connection.user().isEmpty()) {
            connection.closing().cancel();
            try {
                connection.transport().close();
            } catch (Failure e) {
                throw BelljarException.of(e);
            }
        }
    }

    private String own(String user) {
        // HTTP drops the blanks around a header's value, which would make two users one.
        if (!user.matches("[ -~]{1,256}") || !user.equals(user.strip())) {
            throw new IllegalArgumentException("A user's id has 1 to 256 printable ASCII characters, and no blank at"
                    + " either end. Percent-encode any others.");
        }
        if (!connection.user().orElse(user).equals(user)) {
            throw new IllegalStateException("This client is for one user, and cannot act for another.");
        }
        return user;
    }

    /** The options of a client of a server. */
    public static final class Builder {
        private final URI server;
        private final String key;
        private Duration connectTimeout = Duration.ofSeconds(10);
        private Duration idleTimeout = Duration.ofMinutes(2);
        private int retries = Connection.USUAL_RETRIES;
        private int maxReplyBytes = 64 << 20;
        private Optional<HttpClient> httpClient = Optional.empty();

        private Builder(String url, String key) {
            // Neither is repeated in a message: a caller who swaps them would find the key in a log.
            require(
                    url != null && url.matches("(?i)https?://[\\w.:\\[\\]-]+(/[\\w.~%/-]*)?"),
                    "The URL must be like http://127.0.0.1:8750, with no user, query or fragment.");
            require(
                    key != null && key.strip().matches("[!-~]{1,1024}"),
                    "The key is missing or malformed. `belljar keys create --account NAME` makes one.");
            this.server = URI.create(url);
            this.key = key.strip();
            require(server.getHost() != null, "Java cannot read the URL's host and port. A host has no underscore.");
        }

        /** How long a new connection may take. The default is 10 seconds. */
        public Builder connectTimeout(Duration timeout) {
            this.connectTimeout = checked(timeout);
            return this;
        }

        /**
         * How long a call may go without sending or receiving a byte. The default is 2 minutes. The server sends
         * heartbeats while a call waits or runs, so this does not limit a run.
         */
        public Builder idleTimeout(Duration timeout) {
            this.idleTimeout = checked(timeout);
            return this;
        }

        /** How often a call is tried again, where that is safe and may help: 0 to 100. The default is 3. */
        public Builder retries(int count) {
            require(count >= 0 && count <= 100, "retries must be from 0 to 100.");
            this.retries = count;
            return this;
        }

        /** The most of a reply that is held in memory. The default is 64 MiB. Downloads are streamed, and exempt. */
        public Builder maxReplyBytes(int bytes) {
            require(bytes >= 1024 && bytes <= 1 << 30, "maxReplyBytes must be from 1 KiB to 1 GiB.");
            this.maxReplyBytes = bytes;
            return this;
        }

        /**
         * Your own HTTP client, for a proxy or a private authority. It keeps its own connect timeout, and is yours to
         * close. It must follow no redirect, since that could send the key elsewhere.
         */
        public Builder httpClient(HttpClient client) {
            require(client.followRedirects() == HttpClient.Redirect.NEVER, "The HTTP client must follow no redirect.");
            this.httpClient = Optional.of(client);
            return this;
        }

        /** Makes the client. It sends nothing yet. */
        public BelljarClient build() {
            var client = httpClient.orElseGet(
                    () -> HttpClient.newBuilder().connectTimeout(connectTimeout).build());
            var transport = new HttpTransport(server, key, client, httpClient.isEmpty(), idleTimeout, maxReplyBytes);
            return new BelljarClient(new Connection(transport, retries));
        }

        private static Duration checked(Duration timeout) {
            require(
                    timeout.compareTo(Duration.ofMillis(1)) >= 0 && timeout.compareTo(Duration.ofDays(365)) <= 0,
                    "A timeout must be from a millisecond to a year.");
            return timeout;
        }

        private static void require(boolean holds, String message) {
            if (!holds) {
                throw new IllegalArgumentException(message);
            }
        }
    }
}
