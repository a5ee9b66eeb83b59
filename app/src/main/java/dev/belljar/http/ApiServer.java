package dev.belljar.http;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.e2b.E2b;
import dev.belljar.mcp.McpEndpoint;
import dev.belljar.operation.Monitor;
import dev.belljar.peer.PeerPort;
import dev.belljar.sandboxfusion.RunCode;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import jakarta.servlet.DispatcherType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.slf4j.LoggerFactory;

/** Javalin and Jetty, set up, started and stopped. */
public final class ApiServer {
    /** How long cancelled calls may take to end and send their answers. */
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(2);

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

    public static ApiServer start(
            Belljar belljar, Settings settings, Listener listener, Optional<PeerPort> peers, Monitor monitor) {
        var drain = new Drain();
        monitor.watchDrain(drain::hasBegun);
        var mcp = new McpEndpoint(
                belljar.tools(),
                belljar.approvals(),
                settings,
                (caller, refusal) ->
                        Exchange.refused(monitor, new Monitor.Origin("POST", "/mcp", caller.account()), refusal));
        var bodies = new Bodies(belljar.tools().maxRequestSize(), settings);
        belljar.admission().keepLastPlace();
        var backlog = new ReplyBacklog(
                settings.get(Options.MAX_OUTPUT), belljar.admission().queue());
        var connections = new ConnectionLimits(belljar.keys(), settings);
        var callers = new Authenticator(belljar.keys(), connections, backlog);
        var origins = new OriginGuard(settings, listener);
        var e2b = E2bGate.filter(
                new E2b(belljar.lasting(), settings, listener.port()),
                new E2bGate.Parts(
                        callers,
                        origins,
                        bodies,
                        belljar.admission(),
                        drain,
                        new Disconnects(),
                        belljar.replicas(),
                        peers.map(PeerPort::peers)));
        var routes = new Routes(
                belljar,
                callers,
                origins,
                bodies,
                mcp,
                new RunCode(belljar, settings),
                context -> new Forwarder(belljar.replicas(), peers.map(PeerPort::peers), context.req(), context.res()),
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
                new Connectors(server, settings, connections).add(listener, peers);
                server.setErrorHandler(Errors::fromJetty);
                server.setStopTimeout(Connectors.STOP_IDLE.toMillis());
                server.setRequestLog((request, response) -> Exchange.report(request, response.getStatus(), monitor));
            });
            config.jetty.modifyServletContextHandler(context -> {
                context.setErrorHandler(Errors::fromJetty);
                // First: its streams hold a piece at a time, so they are no backlog.
                context.addFilter(e2b, "/*", EnumSet.of(DispatcherType.REQUEST));
                context.addFilter(CountedResponse.filter(backlog), "/*", EnumSet.of(DispatcherType.REQUEST));
                context.getServletHandler().setDecodeAmbiguousURIs(true);
            });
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
        pool.setStopTimeout(Connectors.STOP_IDLE.toMillis());
        pool.setVirtualThreadsExecutor(Executors.newVirtualThreadPerTaskExecutor());
        return pool;
    }
}
