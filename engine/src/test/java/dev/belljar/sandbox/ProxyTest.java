package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.belljar.config.NetworkOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.HostPattern;
import dev.belljar.egress.Gateway;
import dev.belljar.egress.Internet;
import dev.belljar.egress.TunnelUse;
import dev.belljar.testing.Await;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Real code, tunnel and proxy. The network is made up: whatever is dialled, the test's own listener answers. */
class ProxyTest extends Rig {
    private static final String RAW = """
        import socket
        def ask(text):
            with socket.create_connection(("127.0.0.1", 8752)) as proxy:
                proxy.sendall(text.encode())
                return proxy.recv(12).decode()[-3:]
        def connect(target):
            proxy = socket.create_connection(("127.0.0.1", 8752))
            proxy.sendall(f"CONNECT {target} HTTP/1.1\\r\\nHost: {target}\\r\\n\\r\\n".encode())
            head = b""
            while not head.endswith(b"\\r\\n\\r\\n"):
                head += proxy.recv(1)
            assert b" 200 " in head, head
            return proxy
        """;

    private final List<String> resolved = new CopyOnWriteArrayList<>();
    private final List<HttpExchange> asked = new CopyOnWriteArrayList<>();
    private final CountDownLatch abandoned = new CountDownLatch(1);
    private volatile InetSocketAddress listener;
    private volatile Optional<List<HostPattern>> ownList = Optional.empty();
    private HttpServer web;

    private final Internet internet = new Internet() {
        @Override
        public List<InetAddress> resolve(String name) throws IOException {
            resolved.add(name);
            if (name.startsWith("gone.")) {
                throw new UnknownHostException(name);
            }
            return List.of(InetAddress.ofLiteral("203.0.113.7"));
        }

        @Override
        public boolean isThisMachine(InetAddress address) {
            return false;
        }

        @Override
        public SocketChannel dial(InetSocketAddress address) throws IOException {
            if (resolved.contains("stuck.example.com")) {
                try {
                    new CountDownLatch(1).await();
                } catch (InterruptedException e) {
                    abandoned.countDown();
                    throw new InterruptedIOException();
                }
            }
            return SocketChannel.open(listener);
        }
    };

    private final Gateway gateway = limitedTo("24MiB");

    @Override
    Profile adapt(Profile profile) {
        return gateway.equip(profile);
    }

    @BeforeEach
    void listen() throws IOException {
        web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.setExecutor(Threads.BLOCKING);
        web.createContext("/", exchange -> {
            try (exchange) {
                asked.add(exchange);
                byte[] body = exchange.getRequestBody().readAllBytes();
                if (exchange.getRequestURI().toString().equals("/away")) {
                    exchange.getResponseHeaders().set("Location", "http://elsewhere.test/");
                    exchange.sendResponseHeaders(302, -1);
                } else {
                    exchange.sendResponseHeaders(200, 0);
                    exchange.getResponseBody().write(body.length > 0 ? body : "hello".getBytes(UTF_8));
                }
            }
        });
        web.start();
        listener = web.getAddress();
    }

    @AfterEach
    void stop() {
        web.stop(0);
        gateway.close();
    }

    @Test
    void requestsPassUnchangedAndTellNothingOfTheHost() throws IOException {
        var visit = visit("""
            import os, socket, urllib.request
            print(urllib.request.urlopen("http://API.example.com/a%2Fb//c;d?q=%20+1").read().decode())
            body = os.urandom(5_000_000)
            print(urllib.request.urlopen("http://api.example.com/echo", body).read() == body)
            print([name for _, name in socket.if_nameindex()])
            """);

        assertThat(printed).hasToString("hello\nTrue\n['lo']\n");
        assertThat(asked.getFirst().getRequestURI()).hasToString("/a%2Fb//c;d?q=%20+1");
        assertThat(asked.getFirst().getRequestHeaders().keySet())
                .containsExactlyInAnyOrder("Host", "User-agent", "Accept-encoding", "Connection");
        assertThat(asked.getLast().getRequestHeaders().get("Host")).containsExactly("api.example.com");
        assertThat(resolved).containsExactly("api.example.com", "api.example.com");
        assertThat(visit.use().orElseThrow().reached()).containsExactly("api.example.com:80");
        assertThat(visit.warnings()).isEmpty();
    }

    @Test
    void aPathThatLooksLikeAHostOrHasBareSignsIsPassedOnAsItIs() throws Exception {
        try (var server = rawListener();
                var _ = gateway.open(sandbox, gateway.access("local"))) {
            for (String path : List.of("//other/a?b", "/a?b=c|{d}")) {
                String ask = "ask('GET http://a.example.com" + path + " HTTP/1.0\\r\\n\\r\\n')";
                try (var _ = sandbox.spawn(Command.of("python3", "-c", RAW + ask));
                        var client = server.accept()) {
                    String line = "GET " + path + " HTTP/1.";
                    assertThat(client.getInputStream().readNBytes(line.length()))
                            .asString()
                            .isEqualTo(line);
                }
            }
        }
    }

    @Test
    void eachRequestOfAConnectionIsChecked() throws IOException {
        var visit = visit("""
            import http.client, urllib.request
            proxy = http.client.HTTPConnection("127.0.0.1", 8752)
            for host in ["a.example.com", "example.com", "b_c.example.com", "a.example.com:22", "gone.example.com"]:
                proxy.request("GET", f"http://{host}/")
                reply = proxy.getresponse()
                reply.read()
                print(reply.status)
            try:
                urllib.request.urlopen("http://a.example.com/away")
            except urllib.error.HTTPError as error:
                print(error.code)
            """);

        assertThat(printed).hasToString("200\n403\n200\n403\n502\n403\n");
        assertThat(visit.use().orElseThrow().reached()).containsExactly("a.example.com:80", "b_c.example.com:80");
        assertThat(visit.warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains(" example.com:80 ", "--egress"),
                        warning -> assertThat(warning).contains("a.example.com:22", "--egress"),
                        warning -> assertThat(warning).contains("gone.example.com:80", "no address"),
                        warning -> assertThat(warning).contains("elsewhere.test:80", "--egress"));
    }

    @Test
    void aRequestThatNamesTwoHostsOrIsMalformedGoesNowhere() throws IOException {
        var _ = visit(RAW + """
            print(ask("GET http://a.example.com/ HTTP/1.1\\r\\nHost: elsewhere.test\\r\\n\\r\\n"))
            print(ask("GET http://a.example.com@elsewhere.test/ HTTP/1.1\\r\\nHost: elsewhere.test\\r\\n\\r\\n"))
            print(ask("GET ftp://a.example.com/ HTTP/1.1\\r\\nHost: a.example.com\\r\\n\\r\\n"))
            print(ask("CONNECT elsewhere.test:443 HTTP/1.1\\r\\nHost: a.example.com:443\\r\\n\\r\\n"))
            print(ask("CONNECT elsewhere.test:443 HTTP/1.0\\r\\n\\r\\n"))
            print(ask("\\x16\\x03\\x01 nonsense\\r\\n\\r\\n"))
            print(ask("GET /-/pypi/simple/pip/ HTTP/1.1\\r\\nHost: 127.0.0.1:8752\\r\\n\\r\\n"))
            """);

        assertThat(printed.toString().lines()).hasSize(7).allMatch(status -> status.matches("40[03]"));
        assertThat(resolved).isEmpty();
    }

    @Test
    void connectCarriesBytesBothWaysAndAllArriveAfterTheServerHasClosed() throws Exception {
        try (var echo = rawListener()) {
            Threads.BLOCKING.execute(() -> {
                try (var socket = echo.accept()) {
                    socket.getOutputStream().write(socket.getInputStream().readAllBytes());
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            });
            var visit = visit(RAW + """
                import os, time
                sent, proxy = os.urandom(6_000_000), connect("db.example.com:443")
                proxy.sendall(sent)
                proxy.shutdown(socket.SHUT_WR)
                time.sleep(0.2)
                print(proxy.makefile("rb").read() == sent)
                """);

            assertThat(printed).hasToString("True\n");
            assertThat(visit.use().orElseThrow().reached()).containsExactly("db.example.com:443");
        }
    }

    @Test
    void aSandboxThatLastsLosesTheHostsThatItsAccountLoses() throws IOException {
        try (var _ = gateway.openLasting(sandbox, gateway.access("local"), "local")) {
            ownList = Optional.of(HostPattern.parseAll("b.example.com,other.test"));
            run(RAW + """
                for host in ["a.example.com", "b.example.com", "other.test"]:
                    print(ask(f"GET http://{host}/ HTTP/1.0\\r\\n\\r\\n"))
                """);
        }

        assertThat(printed).hasToString("403\n200\n403\n");
        assertThat(asked.getFirst().getRequestHeaders().get("Host")).containsExactly("b.example.com");
    }

    @Test
    void bytesAreBoundedForAllConnectionsTogether() throws IOException {
        var visit = visit("""
            import urllib.request
            passed = 0
            for _ in range(6):
                try:
                    passed += len(urllib.request.urlopen("http://a.example.com/", bytes(5 << 20)).read()) == 5 << 20
                except Exception:
                    pass
            print(passed)
            """);

        assertThat(printed).hasToString("2\n");
        assertThat(visit.warnings()).isNotEmpty().allMatch(warning -> warning.contains("--egress-limit"));
    }

    @Test
    void bytesThatArriveBehindARefusedRequestCount() throws IOException {
        try (var small = limitedTo("1KiB");
                var visit = small.open(sandbox, small.access("local"))) {
            run("""
                import socket
                proxy = socket.create_connection(("127.0.0.1", 8752))
                proxy.sendall(b"GET http://elsewhere.test/ HTTP/1.1\\r\\nHost: elsewhere.test\\r\\n\\r\\n"
                    b"GET http://a.example.com/ HTTP/1.0\\r\\nData: " + b"x" * 3000 + b"\\r\\n\\r\\n")
                proxy.makefile("rb").read()
                """);

            assertThat(asked).isEmpty();
            assertThat(visit.warnings()).anyMatch(warning -> warning.contains("--egress-limit"));
        }
    }

    @Test
    void aRequestThatCannotBePassedOnLeavesNoConnectionOpen() throws Exception {
        try (var server = rawListener();
                var _ = gateway.open(sandbox, gateway.access("local"));
                var _ = sandbox.spawn(Command.of("python3", "-c", """
                    import socket, time
                    proxy = socket.create_connection(("127.0.0.1", 8752))
                    proxy.sendall(2 * b"GET http://a.example.com//a|b HTTP/1.1\\r\\nHost: a.example.com\\r\\n\\r\\n")
                    time.sleep(60)
                    """));
                var first = server.accept()) {
            first.setSoTimeout(10_000);
            assertThat(first.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void connectionsPastTheBoundWaitForOneToEnd() throws IOException {
        var visit = visit("""
            import select, socket
            all = [socket.create_connection(("127.0.0.1", 8752)) for _ in range(65)]
            for each in all[63:]:
                each.sendall(b"GET http://a.example.com/ HTTP/1.1\\r\\nHost: a.example.com\\r\\n\\r\\n")
            print(all[63].recv(12).decode(), select.select(all[64:], [], [], 0.3)[0])
            all[0].close()
            print(all[64].recv(12).decode())
            """);

        assertThat(printed).hasToString("HTTP/1.1 200 []\nHTTP/1.1 200\n");
        assertThat(visit.warnings()).singleElement().asString().contains("64 connections");
    }

    @Test
    void oneThatDoesNotReadHoldsUpNoOtherAndNoConnectionOutlivesTheVisit() throws Exception {
        try (var silent = rawListener();
                var visit = gateway.open(sandbox, gateway.access("local"))) {
            var code = Command.of("python3", "-c", RAW + """
                import time
                deaf, other = connect("a.example.com:443"), connect("b.example.com:443")
                waiting = socket.create_connection(("127.0.0.1", 8752))
                waiting.sendall(b"GET http://a.example.com/ HTTP/1.1\\r\\nHost: a.example.com\\r\\n\\r\\n")
                other.sendall(other.recv(1))
                time.sleep(60)
                """);
            try (var _ = sandbox.spawn(code);
                    var deaf = silent.accept();
                    var other = silent.accept();
                    var waiting = silent.accept()) {
                var flood = Threads.BLOCKING.submit(() -> {
                    deaf.getOutputStream().write(new byte[64 << 20]);
                    return "all was taken";
                });
                assertThatThrownBy(() -> flood.get(300, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
                other.getOutputStream().write(7);
                assertThat(other.getInputStream().read()).isEqualTo(7);

                visit.close();

                other.setSoTimeout(10_000);
                waiting.setSoTimeout(10_000);
                assertThat(other.getInputStream().read()).isEqualTo(-1);
                assertThat(waiting.getInputStream().readAllBytes()).asString().startsWith("GET / ");
                assertThatThrownBy(() -> flood.get(10, TimeUnit.SECONDS)).hasCauseInstanceOf(IOException.class);
            }
        }
    }

    @Test
    void aDialThatHangsEndsWithTheVisit() throws Exception {
        try (var visit = gateway.open(sandbox, gateway.access("local"));
                var _ = sandbox.spawn(Command.of("python3", "-c", RAW + "connect('stuck.example.com:443')"))) {
            Await.until("it is looked up", () -> !resolved.isEmpty());
            visit.close();
            assertThat(abandoned.await(10, TimeUnit.SECONDS)).isTrue();
            assertThat(visit.use().orElseThrow().reached()).isEmpty();
        }
    }

    private Gateway limitedTo(String bytes) {
        var settings = Settings.defaults().with(NetworkOptions.EGRESS, "*.example.com");
        return new Gateway(settings.with(NetworkOptions.EGRESS_LIMIT, bytes), Map.of(), internet, _ -> ownList);
    }

    private ServerSocket rawListener() throws IOException {
        var socket = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
        listener = (InetSocketAddress) socket.getLocalSocketAddress();
        return socket;
    }

    private TunnelUse visit(String code) throws IOException {
        try (var visit = gateway.open(sandbox, gateway.access("local"))) {
            run(code);
            return visit;
        }
    }
}
