package dev.belljar.e2b;

import dev.belljar.config.SandboxOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.lasting.LastingSandboxes;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Tells the requests of E2B's SDKs from all others, and sends each to its part of the protocol. */
public final class E2b {
    static final int ENVD_PORT = 49983;
    static final int INTERPRETER_PORT = 49999;

    static final String ID_HEADER = "E2b-Sandbox-Id";
    private static final String PORT_HEADER = "E2b-Sandbox-Port";
    private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\\d{1,5})?");

    private final LastingSandboxes sandboxes;
    private final ControlApi control;

    /** With its dot, and no port. */
    private final String suffix;

    private final Pattern portHost;

    /** @param port the one that the server listens on */
    public E2b(LastingSandboxes sandboxes, Settings settings, int port) {
        String domain = domain(settings).orElse("localhost:" + port);
        this.sandboxes = sandboxes;
        this.control = new ControlApi(sandboxes, domain);
        this.suffix = "." + domain.split(":", -1)[0];
        this.portHost = Pattern.compile("(\\d{1,5})-([a-z0-9]+)" + Pattern.quote(suffix));
    }

    public static Optional<String> domain(Settings settings) {
        var domain = settings.find(SandboxOptions.DOMAIN).map(name -> name.toLowerCase(Locale.ROOT));
        if (domain.filter(name -> !NAME.matcher(name).matches()).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "sandbox-domain must be a host name, with or without a port, such as sandboxes.example.com.");
        }
        return domain;
    }

    /** The name that the log and the metrics have for the request, if it is one of these. */
    public Optional<String> route(HttpServletRequest request) {
        if (portHost.matcher(host(request)).matches()) {
            return Optional.of("e2b sandbox host");
        } else if (request.getHeader(ID_HEADER) != null
                || request.getRequestURI().equals(FileTransfers.PATH)) {
            return Optional.of("e2b sandbox");
        }
        return Optional.of("e2b control").filter(_ -> ControlApi.takes(request.getRequestURI()));
    }

    public void answer(Gate gate) {
        var call = new E2bExchange(gate);
        try {
            dispatch(call);
        } catch (IOException | RuntimeException e) {
            call.fail(e);
        } finally {
            call.end();
        }
    }

    private void dispatch(E2bExchange call) throws IOException {
        var request = call.request();
        var named = portHost.matcher(host(request));
        if (named.matches()) {
            int port = Integer.parseInt(named.group(1));
            var entrance = new SandboxAuth(sandboxes, call, Optional.of(named.group(2)));
            if (port == ENVD_PORT || port == INTERPRETER_PORT) {
                serve(entrance, call, port);
            } else {
                new PortProxy(entrance, call, port).serve();
            }
            return;
        }
        var id = call.header(ID_HEADER);
        // A signed URL is meant for other sites' pages.
        boolean signed = call.path().equals(FileTransfers.PATH)
                && call.query(SandboxAuth.SIGNATURE).isPresent();
        if (!signed && !host(request).equals("api" + suffix)) {
            call.gate().checkSite();
        }
        if (id.isEmpty() && !call.path().equals(FileTransfers.PATH)) {
            control.answer(call);
            return;
        }
        String port = call.header(PORT_HEADER).orElse(Integer.toString(ENVD_PORT));
        if (!port.equals(Integer.toString(ENVD_PORT)) && !port.equals(Integer.toString(INTERPRETER_PORT))) {
            throw new BelljarException(
                    ErrorCode.FORBIDDEN, "A sandbox's own servers answer only at their own host names: see get_host.");
        }
        serve(new SandboxAuth(sandboxes, call, id), call, Integer.parseInt(port));
    }

    private static void serve(SandboxAuth entrance, E2bExchange call, int port) throws IOException {
        String path = call.path();
        if (path.equals("/health")) {
            entrance.health();
        } else if (port == INTERPRETER_PORT) {
            entrance.withEitherToken((sandbox, body) -> new InterpreterApi(sandbox, call).answer(body));
        } else if (path.equals(FileTransfers.PATH)) {
            FileTransfers.serve(entrance, call);
        } else if (path.equals(ProcessService.PREFIX + "StreamInput")) {
            entrance.streaming(entrance.byToken(), sandbox -> new ProcessService(sandbox, call).streamInput());
        } else if (path.startsWith(ProcessService.PREFIX)) {
            entrance.withToken((sandbox, body) -> new ProcessService(sandbox, call).answer(body));
        } else if (path.startsWith(FilesystemService.PREFIX)) {
            entrance.withToken((sandbox, body) -> new FilesystemService(sandbox, call).answer(body));
        } else {
            entrance.withToken((_, _) -> {
                throw call.noRoute();
            });
        }
    }

    private static String host(HttpServletRequest request) {
        return request.getServerName().toLowerCase(Locale.ROOT);
    }
}
