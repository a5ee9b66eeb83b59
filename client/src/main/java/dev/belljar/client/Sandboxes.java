package dev.belljar.client;

import dev.belljar.client.internal.Wire;
import java.util.ArrayList;
import java.util.List;

/** The caller's sandboxes that last. They need a server: an embedded engine has none. */
public final class Sandboxes {
    private static final int PAGE = 100;

    private final SandboxRoutes routes;

    Sandboxes(Connection connection) {
        this.routes = new SandboxRoutes(connection);
    }

    /** A new one, on the usual image, for five minutes. */
    public Sandbox create() {
        return create(SandboxRequest.of("base"));
    }

    /** The same, with options. */
    public Sandbox create(SandboxRequest request) {
        return new Sandbox(routes, routes.control("POST", "/v2/sandboxes", request.json));
    }

    /** One that was made earlier. If it is paused, this resumes it. */
    public Sandbox connect(String id) {
        return new Sandbox(routes, routes.control("POST", SandboxRoutes.of(id) + "/connect", Wire.object()));
    }

    /** The running and the paused ones, newest first. */
    public List<SandboxInfo> list() {
        var all = new ArrayList<SandboxInfo>();
        for (String after = ""; ; ) {
            var page = routes.control("GET", "/v2/sandboxes?limit=" + PAGE + "&nextToken=" + after, Wire.object());
            page.forEach(each -> all.add(new SandboxInfo(each)));
            if (page.size() < PAGE) {
                return List.copyOf(all);
            }
            after = all.get(all.size() - 1).startedAt().toString();
        }
    }

    /** Ends one and removes its files. Returns false if there was none. */
    public boolean kill(String id) {
        return routes.kill(id);
    }
}
