package dev.belljar.egress;

import dev.belljar.config.NetworkOptions;
import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.ByteSize;
import dev.belljar.core.HostPattern;
import dev.belljar.packages.PackageCache;
import dev.belljar.packages.PackagePath;
import dev.belljar.sandbox.GuestSocket;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Protection;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.Tunnel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Gives sandboxes their packages and egress. Nothing starts before the first connection. */
public final class Gateway implements AutoCloseable {
    /** On a sandbox's own loopback. */
    public static final int PORT = 8752;

    private static final String URL = "http://127.0.0.1:" + PORT;

    /** In seconds. The cache sends nothing of a file before it has checked all of it. */
    private static final int DOWNLOAD_PATIENCE = 600;

    private final Settings settings;
    private final Map<String, String> environment;
    private final Internet internet;
    private final Function<String, Optional<List<HostPattern>>> ownLists;
    private final List<Registry> packages;
    private final Optional<List<HostPattern>> egress;
    private final ByteSize limit;
    private final Optional<Tunnel.Entrance> entrance;
    private final OwnPorts ownPorts = new OwnPorts();
    private @Nullable PackageCache cache;
    private @Nullable TunnelServer front;
    private boolean closed;

    /**
     * @param environment this machine's, for the settings of its pip and npm
     * @param ownLists gives the list that an account has in place of the operator's
     */
    public Gateway(
            Settings settings,
            Map<String, String> environment,
            Internet internet,
            Function<String, Optional<List<HostPattern>>> ownLists) {
        this.settings = settings;
        this.environment = environment;
        this.internet = internet;
        this.ownLists = ownLists;
        this.packages = settings.get(NetworkOptions.PACKAGES);
        this.egress = settings.find(NetworkOptions.EGRESS);
        this.limit = settings.get(NetworkOptions.EGRESS_LIMIT);
        this.entrance = packages.isEmpty() && egress.isEmpty()
                ? Optional.empty()
                : Optional.of(new Tunnel.Entrance(PORT, variables()));
        ownPorts.add(settings.get(Options.PORT));
    }

    /** Whether the operator has turned it on, for any account. */
    public boolean hasEgress() {
        return egress.isPresent();
    }

    /** That of an account with no list of its own. */
    public Access usual() {
        return new Access(packages, egress.orElse(List.of()));
    }

    public boolean serves(Registry registry) {
        return packages.contains(registry);
    }

    /** The most that the account's code may reach. An account's own list counts only where egress is turned on. */
    public Access access(String account) {
        return new Access(
                packages,
                egress.map(usual -> ownLists.apply(account).orElse(usual)).orElse(List.of()));
    }

    public OwnPorts ownPorts() {
        return ownPorts;
    }

    /** The profile, with a tunnel if either setting is on. */
    public Profile equip(Profile profile) {
        return entrance.map(profile::withTunnel).orElse(profile);
    }

    /** Serves the sandbox's tunnel until the visit is closed. One that has none reaches nothing. */
    public TunnelUse open(Sandbox sandbox, Access access) {
        return open(sandbox, access, UnaryOperator.identity());
    }

    /** The same for a sandbox that lasts: a host that its account has lost meanwhile gets no new connection. */
    public TunnelUse openLasting(Sandbox sandbox, Access access, String account) {
        return open(sandbox, access, given -> given.narrowedTo(access(account).egress()));
    }

    private TunnelUse open(Sandbox sandbox, Access access, UnaryOperator<Access> cut) {
        if (!sandbox.hasTunnel()) {
            return new TunnelUse(Access.NONE, cut, limit);
        }
        var visit = new TunnelUse(access, cut, limit);
        visit.through(sandbox.tunnel(new Tunnel.Server() {
            @Override
            public void serve(GuestSocket connection) throws IOException {
                front().serve(connection, visit);
            }

            @Override
            public void full() {
                visit.warn("The code had " + Tunnel.MAX_CONNECTIONS
                        + " connections open, the most at one time. Any more had to wait.");
            }
        }));
        return visit;
    }

    /** For {@code doctor}. It asks each index whether it answers. */
    public List<Protection> examine() {
        var lines = new ArrayList<Protection>();
        packages.forEach(registry -> lines.add(cache().examine(registry)));
        egress.ifPresent(hosts -> lines.add(new Protection.Note(
                "egress",
                "through a proxy, code can reach "
                        + (hosts.isEmpty()
                                ? "no host"
                                : usual().withoutPackages().describe())
                        + ", unless its account has a list of its own")));
        return lines;
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (front != null) {
            front.close();
        }
        if (cache != null) {
            cache.close();
        }
    }

    private synchronized TunnelServer front() throws IOException {
        if (closed) {
            throw new IOException("Belljar is stopping");
        }
        if (front == null) {
            front = new TunnelServer(new Dialer(internet, ownPorts), cache());
        }
        return front;
    }

    private synchronized PackageCache cache() {
        if (cache == null) {
            cache = new PackageCache(settings, environment);
        }
        return cache;
    }

    /** The proxy is named even with no egress, since its refusal tells the caller what the code was after. */
    private Map<String, String> variables() {
        var variables = new HashMap<String, String>();
        Map.of("http_proxy", URL, "https_proxy", URL, "no_proxy", "localhost,127.0.0.1,::1")
                .forEach((name, value) -> {
                    variables.put(name, value);
                    variables.put(name.toUpperCase(Locale.ROOT), value);
                });
        if (hasEgress()) {
            // Node 22 would warn at each start that this is experimental. Older ones refuse the flag that hides one
            // warning.
            variables.put("NODE_USE_ENV_PROXY", "1");
            variables.put("NODE_NO_WARNINGS", "1");
        }
        if (serves(Registry.PYPI)) {
            variables.put("PIP_INDEX_URL", URL + PackagePath.SIMPLE);
            variables.put("PIP_DEFAULT_TIMEOUT", Integer.toString(DOWNLOAD_PATIENCE));
            variables.put("PIP_DISABLE_PIP_VERSION_CHECK", "1");
            variables.put("PIP_NO_CACHE_DIR", "1");
            variables.put("PIP_PROGRESS_BAR", "off");
            variables.put("UV_DEFAULT_INDEX", URL + PackagePath.SIMPLE);
            variables.put("UV_HTTP_TIMEOUT", Integer.toString(DOWNLOAD_PATIENCE));
            variables.put("UV_CONCURRENT_DOWNLOADS", Integer.toString(Tunnel.MAX_CONNECTIONS / 4));
            variables.put("UV_LINK_MODE", "copy");
        }
        if (serves(Registry.NPM)) {
            variables.put("npm_config_registry", URL + "/");
            variables.put("npm_config_audit", "false");
            variables.put("npm_config_fund", "false");
            variables.put("npm_config_update_notifier", "false");
            if (egress.isEmpty()) {
                // A lock file may name the machine's own registry. With egress, it may also name a host that is no
                // registry.
                variables.put("npm_config_replace_registry_host", "always");
            }
        }
        return variables;
    }
}
