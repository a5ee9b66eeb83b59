package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.mcp.McpEndpoint;
import dev.belljar.operation.Monitor;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import jakarta.servlet.DispatcherType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.http.UriCompliance.Violation;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.slf4j.LoggerFactory;

/** Javalin and Jetty, set up, started and stopped. */
public final class ApiServer {
    /** How long cancelled calls may take to end and send their answers. */
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(2);

    private static final Duration STOP_IDLE = Duration.ofMillis(100);
    private static final int MAX_HEADER_BYTES = 16 << 10;

    /**
     * A file's name may hold any sign. Routes are matched and keys demanded on the path as it was sent, and nothing is
     * served by Jetty's reading of it, so what Jetty finds ambiguous has one meaning here.
     */
    private static final UriCompliance ANY_NAME = UriCompliance.from(Set.of(
            Violation.AMBIGUOUS_PATH_SEGMENT,
            Violation.AMBIGUOUS_EMPTY_SEGMENT,
            Violation.AMBIGUOUS_PATH_SEPARATOR,
            Violation.AMBIGUOUS_PATH_PARAMETER,
            Violation.AMBIGUOUS_PATH_ENCODING,
            Violation.SUSPICIOUS_PATH_CHARACTERS,
            Violation.ILLEGAL_PATH_CHARACTERS));

    private final Server jetty;

    private final Belljar belljar;
    private final Drain drain;
    private final Monitor monitor;
    private final List<String> routes;

    private ApiServer(Server jetty, Belljar belljar, Drain drain, Monitor monitor, List<String> routes) {
        this.jetty = jetty;
        this.routes = List.copyOf(routes);
        this.belljar = belljar;
        this.drain = drain;
        this.monitor = monitor;
    }

    public static ApiServer start(Belljar belljar, Settings settings, Listener listener, Monitor monitor) {
        var drain = new Drain();
        monitor.watchDrain(drain::hasBegun);
        var mcp = new McpEndpoint(
                belljar.tools(),
                belljar.approvals(),
                settings,
                (caller, refusal) -> monitor.refused(new Monitor.Origin("POST", "/mcp", caller.account()), refusal));
        var bodies = new Bodies(belljar.tools().maxRequestSize(), settings);
        var backlog = new Backlog(settings.get(Options.MAX_OUTPUT), belljar.admission());
        var connections = new Connections(belljar.keys(), settings);
        var routes = new Routes(
                belljar,
                new Callers(belljar.keys(), connections, backlog),
                new Sites(settings, listener),
                bodies,
                mcp,
                drain,
                monitor);
        var added = new ArrayList<String>();
        var javalin = Javalin.start(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.jetty.threadPool = threads();
            config.jetty.modifyServer(server -> {
                server.setErrorHandler(Errors::fromJetty);
                server.setStopTimeout(STOP_IDLE.toMillis());
                server.setRequestLog((request, response) -> Exchange.report(request, response.getStatus(), monitor));
            });
            config.jetty.modifyServletContextHandler(context -> {
                context.setErrorHandler(Errors::fromJetty);
                context.addFilter(CountedResponse.filter(backlog), "/*", EnumSet.of(DispatcherType.REQUEST));
                context.getServletHandler().setDecodeAmbiguousURIs(true);
            });
            config.jetty.addConnector((server, http) -> connector(server, http, settings, listener, connections));
            added.addAll(routes.addTo(config.routes));
            new Errors(bodies).addTo(config);
        });
        return new ApiServer(javalin.jettyServer().server(), belljar, drain, monitor, added);
    }

    /** Each route's method and path. */
    List<String> routes() {
        return routes;
    }

    /**
     * Refuses new calls, lets those under way finish, and stops listening.
     *
     * @param hurry ends the wait before the time is up
     * @return how many requests had to be cancelled
     */
    public int stop(Duration patience, CompletableFuture<?> hurry) {
        monitor.draining(drain.begin(), patience);
        await(CompletableFuture.anyOf(drain.emptied(), hurry), patience);

        belljar.beginStop();
        int cancelled = drain.cancelTheRest();
        await(drain.emptied(), STOP_PATIENCE);
        try {
            jetty.stop();
        } catch (Exception e) {
            LoggerFactory.getLogger(ApiServer.class).debug("Some connections were still open at the stop", e);
        }
        return cancelled;
    }

    private static void await(CompletableFuture<?> event, Duration patience) {
        event.thenApply(_ -> true)
                .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Jetty's selectors stay on platform threads, and each request gets a virtual one. */
    private static QueuedThreadPool threads() {
        var pool = new QueuedThreadPool();
        pool.setName("belljar-http");
        pool.setStopTimeout(STOP_IDLE.toMillis());
        pool.setVirtualThreadsExecutor(Executors.newVirtualThreadPerTaskExecutor());
        return pool;
    }

    private static ServerConnector connector(
            Server server, HttpConfiguration http, Settings settings, Listener listener, Connections connections) {
        var patience = settings.get(Options.CLIENT_TIMEOUT);
        var deadline = new HeaderDeadline(patience, server.getScheduler());
        http.addCustomizer(deadline);
        http.addCustomizer((request, _) -> withKnownMethod(request));
        http.setUriCompliance(ANY_NAME);
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(MAX_HEADER_BYTES);
        // Else a connection's earlier Authorization header would stand in for one that differs only in letter case.
        http.setHeaderCacheCaseSensitive(true);

        var connector = new ServerConnector(server, new Heads(http));
        connector.setAcceptedTcpNoDelay(true);
        connector.setIdleTimeout(patience.toMillis());
        connector.setShutdownIdleTimeout(STOP_IDLE.toMillis());
        connector.addBean(deadline);
        connector.addBean(connections);
        server.addBean(new NetworkConnectionLimit(connections.limit(), connector));
        try {
            connector.open(listener.channel());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return connector;
    }

    /** Javalin remembers for ever each method name that it sees, so made-up ones must not reach it. */
    private static Request withKnownMethod(Request request) {
        if (!Router.isKnownMethod(request.getMethod())) {
            throw new HttpException.RuntimeException(HttpStatus.BAD_REQUEST_400, "Unknown method");
        }
        return request;
    }
}
