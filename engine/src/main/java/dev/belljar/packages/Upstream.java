package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.config.NetworkOptions;
import dev.belljar.core.AddressScope;
import dev.belljar.core.Version;
import dev.belljar.image.Network;
import dev.belljar.sandbox.Threads;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import javax.net.ssl.SSLException;
import org.eclipse.jetty.client.BasicAuthentication;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.HttpProxy;
import org.eclipse.jetty.client.InputStreamResponseListener;
import org.eclipse.jetty.client.Origin;
import org.eclipse.jetty.client.Response;
import org.eclipse.jetty.client.WWWAuthenticationProtocolHandler;
import org.eclipse.jetty.http.HttpCookieStore;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.ScheduledExecutorScheduler;

/** Asks one index, with this machine's proxy and certificate authorities. */
final class Upstream implements AutoCloseable {
    private static final Duration CONNECT = Duration.ofSeconds(5);
    private static final Duration SILENCE = Duration.ofMinutes(2);
    private static final int MAX_REDIRECTS = 5;
    private static final Pattern CERTIFICATE =
            Pattern.compile("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----");

    interface Resolver {
        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    /** Its message has no address, so a sandbox may see it. */
    static final class Failed extends IOException {
        private static final long serialVersionUID = 1;

        Failed(String why) {
            super(why);
        }
    }

    /** Closing it ends the transfer. */
    record Answer(URI address, Response response, InputStream body) implements AutoCloseable {
        int status() {
            return response.getStatus();
        }

        Optional<String> header(HttpHeader name) {
            return Optional.ofNullable(response.getHeaders().get(name));
        }

        InputStream decoded() throws IOException {
            return header(HttpHeader.CONTENT_ENCODING).equals(Optional.of("gzip"))
                    ? new GZIPInputStream(body, 1 << 16)
                    : body;
        }

        @Override
        public void close() throws IOException {
            body.close();
        }
    }

    private final Source source;
    private final HttpClient client = new HttpClient();

    Upstream(Source source, ClientSettings settings, HostEnvironment machine) {
        this.source = source;
        client.setExecutor(Threads.BLOCKING);
        client.setScheduler(new ScheduledExecutorScheduler("belljar-packages-timer", true));
        client.setConnectTimeout(CONNECT.toMillis());
        client.setIdleTimeout(SILENCE.toMillis());
        client.setDestinationIdleTimeout(SILENCE.toMillis());
        client.setFollowRedirects(false);
        client.setHttpCookieStore(new HttpCookieStore.Empty());
        client.setUserAgentField(new HttpField(HttpHeader.USER_AGENT, "belljar/" + Version.CURRENT));
        client.setResponseBufferSize(1 << 16);
        client.setSslContextFactory(trusting(settings, machine));
        for (String scheme : List.of("http", "https")) {
            settings.proxy()
                    .or(() -> machine.variable(scheme + "_proxy").map(HostEnvironment::proxy))
                    .ifPresent(proxy ->
                            use(proxy, scheme, machine.variable("no_proxy").orElse("")));
        }
        client.setSocketAddressResolver((host, port, _, promise) -> Threads.BLOCKING.execute(() -> {
            try {
                boolean isProxy = client.getProxyConfiguration().getProxies().stream()
                        .anyMatch(proxy -> proxy.getAddress().equals(new Origin.Address(host, port)));
                promise.succeeded(
                        resolve(host, isProxy ? host : source.base().getHost(), InetAddress::getAllByName).stream()
                                .map(address -> new InetSocketAddress(address, port))
                                .toList());
            } catch (IOException e) {
                promise.failed(e);
            }
        }));
        LifeCycle.start(client);
        client.getContentDecoderFactories().clear();
        client.getProtocolHandlers().remove(WWWAuthenticationProtocolHandler.NAME);
    }

    /** A page or a redirect can lead no closer to home than the index itself is. */
    static List<InetAddress> resolve(String host, String index, Resolver resolver) throws IOException {
        var addresses = resolver.resolve(host);
        if (!host.equals(index)
                && closest(addresses) != AddressScope.PUBLIC
                && closest(addresses).compareTo(closest(resolver.resolve(index))) > 0) {
            throw new Failed("it points to a private address");
        }
        return List.of(addresses);
    }

    private static AddressScope closest(InetAddress[] addresses) {
        return Stream.of(addresses)
                .map(AddressScope::of)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    /**
     * Follows redirects.
     *
     * @param patience for the head of each answer
     */
    Answer ask(String method, String url, Map<HttpHeader, String> headers, Duration patience) throws IOException {
        try {
            var address = NetworkOptions.url(url);
            for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
                var answer = askOnce(method, address, headers, patience);
                var next = answer.header(HttpHeader.LOCATION);
                if (next.isEmpty() || !HttpStatus.isRedirection(answer.status())) {
                    return answer;
                }
                answer.close();
                address = NetworkOptions.url(address.resolve(next.get()).toString());
            }
        } catch (IllegalArgumentException e) {
            throw new Failed("it points to something that is no http or https address");
        }
        throw new Failed("it redirects too often");
    }

    private Answer askOnce(String method, URI address, Map<HttpHeader, String> headers, Duration patience)
            throws IOException {
        var request = client.newRequest(address).method(method).headers(fields -> {
            headers.forEach(fields::put);
            source.authorizationFor(address).ifPresent(login -> fields.put(HttpHeader.AUTHORIZATION, login));
        });
        var listener = new InputStreamResponseListener();
        request.send(listener);
        try {
            return new Answer(address, listener.get(patience.toSeconds(), TimeUnit.SECONDS), listener.getInputStream());
        } catch (InterruptedException e) {
            var _ = request.abort(e);
            throw new InterruptedIOException();
        } catch (TimeoutException e) {
            var _ = request.abort(e);
            throw new Failed("it did not answer in time");
        } catch (ExecutionException e) {
            throw switch (e.getCause()) {
                case Failed failed -> failed;
                case UnknownHostException _ -> new Failed("its name has no address");
                case SSLException _ -> new Failed("its certificate is not trusted, or TLS failed");
                case null, default -> new Failed("it cannot be reached");
            };
        }
    }

    private void use(URI proxy, String scheme, String exceptions) {
        var address = new Origin.Address(proxy.getHost(), Source.port(proxy));
        var spared = Stream.of(exceptions.split("[,\\s]+"))
                .map(name -> name.replaceFirst("^\\*?\\.", ""))
                .toList();
        var jettys = new HttpProxy(address, proxy.getScheme().equals("https")) {
            @Override
            public boolean matches(Origin origin) {
                String host = "." + origin.getAddress().getHost();
                return super.matches(origin)
                        && origin.getScheme().equals(scheme)
                        && spared.stream().noneMatch(name -> name.equals("*") || host.endsWith("." + name));
            }
        };
        client.getProxyConfiguration().addProxy(jettys);
        Optional.ofNullable(proxy.getUserInfo())
                .map(user -> user.split(":", 2))
                .ifPresent(user -> client.getAuthenticationStore()
                        .addAuthenticationResult(new BasicAuthentication.BasicResult(
                                jettys.getURI(),
                                HttpHeader.PROXY_AUTHORIZATION,
                                user[0],
                                user.length > 1 ? user[1] : "")));
    }

    /** The JDK's own authorities serve where the machine names none. */
    private static SslContextFactory.Client trusting(ClientSettings settings, HostEnvironment machine) {
        String pem = new Network(machine.environment(), Network.DEBIAN, Network.CONDA_FORGE).authorities()
                + String.join(
                        "\n", settings.authorities().map(HostEnvironment::lines).orElse(List.of()));
        var tls = new SslContextFactory.Client();
        try {
            var store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            var factory = CertificateFactory.getInstance("X.509");
            for (String one : CERTIFICATE
                    .matcher(pem)
                    .results()
                    .map(found -> found.group())
                    .distinct()
                    .toList()) {
                try {
                    store.setCertificateEntry(
                            "authority-" + store.size(),
                            factory.generateCertificate(new ByteArrayInputStream(one.getBytes(UTF_8))));
                } catch (CertificateException e) {
                    // One that cannot be read vouches for nobody.
                }
            }
            if (store.size() > 0) {
                tls.setTrustStore(store);
            }
            return tls;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("every JDK has an empty key store", e);
        }
    }

    @Override
    public void close() {
        LifeCycle.stop(client);
    }
}
