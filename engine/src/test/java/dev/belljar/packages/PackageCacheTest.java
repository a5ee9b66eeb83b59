package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.NetworkOptions;
import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Sha256;
import dev.belljar.sandbox.Protection;
import dev.belljar.sandbox.Threads;
import dev.belljar.testing.Index;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PackageCacheTest implements Requester {
    private static final String PAGE = PackagePath.SIMPLE + "demo/";
    private static final String LOGIN = Source.basic("me:s@cret");

    private final Index index = new Index();
    private final Index other = new Index();
    private final List<String> warnings = new CopyOnWriteArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private Settings settings = Settings.defaults()
            .with(NetworkOptions.PYPI_INDEX, "http://me:s%40cret@" + index.address() + "/simple")
            .with(NetworkOptions.NPM_REGISTRY, index.url("/npm"));
    private PackageCache cache;

    @TempDir
    Path data;

    @AfterEach
    void stop() {
        if (cache != null) {
            cache.close();
        }
        index.close();
        other.close();
    }

    @Test
    void aPageKeepsWhatPipNeedsAndNoAddress() throws IOException {
        index.put("/simple/demo/", """
            <base href="%s"><a href="demo-1%%2Bcpu.whl?token=signed#sha256=%s" data-requires-python="&gt;=3.9"
             data-yanked='"bad"' data-dist-info-metadata="true" onclick="x">text</a><br>
            <a href="odd name.whl">odd</a>""".formatted(other.url("/f/"), Sha256.of("wheel")));
        other.put("/f/demo-1%2Bcpu.whl", "wheel");
        other.put("/f/demo-1%2Bcpu.whl.metadata", "metadata");

        assertThat(get(PackagePath.SIMPLE + "DEMO")).isEqualTo("""
            <!DOCTYPE html>
            <a href="%s0/demo-1+cpu.whl#sha256=%s" data-requires-python="&gt;=3.9" data-yanked="&quot;bad&quot;" \
            data-core-metadata="true">demo-1+cpu.whl</a>
            """.formatted(PAGE, Sha256.of("wheel")));
        assertThat(get(PAGE + "0/demo-1%2Bcpu.whl")).isEqualTo("wheel");
        assertThat(get(PAGE + "0/demo-1+cpu.whl.metadata")).isEqualTo("metadata");
    }

    @Test
    void credentialsGoToTheIndexAloneEvenThroughARedirect() throws IOException {
        index.put("/simple/demo/", "<a href='/moved/demo.whl'>");
        index.answer("/moved/demo.whl", exchange -> {
            exchange.getResponseHeaders().set("Location", other.url("/demo.whl"));
            exchange.sendResponseHeaders(302, -1);
        });
        other.put("/demo.whl", "wheel");

        assertThat(get(PAGE + "0/demo.whl")).isEqualTo("wheel");
        assertThat(index.asked).hasSize(2).allMatch(asked -> asked.login().equals(LOGIN));
        assertThat(other.asked).containsExactly(new Index.Asked("GET", "/demo.whl", ""));
    }

    @Test
    void aFileThatNoPageNamesIsNotFetched() {
        offer("demo.whl", "wheel");
        index.put("/simple/demo/secret", "secret");
        assertThatThrownBy(() -> get(PAGE + "0/secret")).hasMessageContaining("no such file");
        assertThat(index.asked).extracting(Index.Asked::path).containsOnly("/simple/demo/");
    }

    @Test
    void nothingElseThatTheIndexsLoginOpensIsServed() throws IOException {
        index.put("/simple/demo/", "<a href=/account/tokens>Your tokens</a><a href=/demo-1.tar.gz></a>");
        index.put("/account/tokens", "secret");
        index.put("/npm/whoami", "{\"name\": \"me\", \"token\": \"secret\"}");

        assertThat(get(PAGE)).contains("demo-1.tar.gz").doesNotContain("tokens");
        assertThatThrownBy(() -> get(PAGE + "0/tokens")).hasMessageContaining("no such file");
        assertThatThrownBy(() -> get("/whoami")).hasMessageContaining("not a package's page");
    }

    @ParameterizedTest
    @ValueSource(strings = {"egg=demo&sha256=%s", "sha256=%s&subdirectory=src"})
    void aHashCountsWhateverElseItsFragmentHas(String fragment) throws IOException {
        index.put("/simple/demo/", "<a href='/demo.whl#" + fragment.formatted(Sha256.of("wheel")) + "'>");
        index.put("/demo.whl", "tampered");

        assertThat(get(PAGE)).contains("#sha256=" + Sha256.of("wheel"));
        assertThatThrownBy(() -> get(PAGE + "0/demo.whl")).hasMessageContaining("hash");
    }

    @Test
    void theCacheStandsInForAPageThatBreaksOff() throws IOException {
        offer("demo.whl", "wheel");
        String page = get(PAGE);
        index.answer("/simple/demo/", exchange -> {
            exchange.sendResponseHeaders(200, 1000);
            exchange.getResponseBody().write("<html>".getBytes(UTF_8));
            exchange.getResponseBody().flush();
        });
        assertThat(get(PAGE)).isEqualTo(page);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/",
                "/..",
                "/-/pypi/simple/",
                "/-/pypi/simple/../admin",
                "/-/pypi/simple/a/../../b",
                "/-/whoami",
                "/-/v1/search",
                "/a/b",
                "/@a/..",
                "/@a%2f..%2fb",
                "/a%3Fb",
                "/a%0d%0aHost:b",
                "//other/a",
                "/.npmrc"
            })
    void noOtherPathIsAPackages(String path) {
        assertThat(PackagePath.parse(path)).isEmpty();
    }

    @Test
    void aFileWithTheWrongHashIsNeitherServedNorKept() throws Exception {
        offer("demo.whl", "wheel");
        index.put("/demo.whl", "tampered");
        index.npm("left", "");
        index.put("/blobs/left", "tampered");

        assertThatThrownBy(() -> get(PAGE + "0/demo.whl")).hasMessageContaining("hash");
        assertThatThrownBy(() -> get("/left/-/left-1.0.0.tgz")).hasMessageContaining("hash");
        index.put("/demo.whl", "wheel");
        assertThat(get(PAGE + "0/demo.whl")).isEqualTo("wheel");
    }

    @Test
    void manyWhoAskAtOnceCauseOneDownloadAndANewReleaseShowsAtOnce() throws Exception {
        offer("demo.whl", "wheel");
        assertThat(get(PAGE)).isEqualTo(get(PAGE));
        Callable<String> ask = () -> get(PAGE + "0/demo.whl");
        for (var answer : Threads.BLOCKING.invokeAll(Collections.nCopies(8, ask))) {
            assertThat(answer.get()).isEqualTo("wheel");
        }
        assertThat(index.count("/demo.whl")).isOne();

        offer("demo.whl", "published again");
        assertThat(get(PAGE)).contains(Sha256.of("published again"));
        assertThat(get(PAGE + "0/demo.whl")).isEqualTo("published again");
        assertThat(warnings).isEmpty();
    }

    @Test
    void whatIsCachedIsServedAfterARestartWhileTheIndexIsDown() throws IOException {
        offer("demo.whl", "wheel");
        String page = get(PAGE);
        var _ = get(PAGE + "0/demo.whl");
        index.answer("/simple/demo/", exchange -> exchange.sendResponseHeaders(503, -1));
        assertThat(get(PAGE)).isEqualTo(page);
        index.close();
        cache.close();
        cache = null;

        assertThat(get(PAGE)).isEqualTo(page);
        assertThat(get(PAGE + "0/demo.whl")).isEqualTo("wheel");
        assertThat(warnings).hasSize(2).allMatch(warning -> warning.contains("did not answer"));
        assertThatThrownBy(() -> get(PackagePath.SIMPLE + "new/"))
                .hasMessageContainingAll("new", "cannot be reached")
                .hasMessageNotContaining("127.0.0.1");
        assertThat(cache.examine(Registry.PYPI)).isInstanceOf(Protection.Missing.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {401, 403, 404})
    void whatTheIndexHasWithdrawnIsNotOffered(int status) throws IOException {
        offer("demo.whl", "wheel");
        var _ = get(PAGE);
        index.answer("/simple/demo/", exchange -> exchange.sendResponseHeaders(status, -1));
        assertThatThrownBy(() -> get(PAGE)).isInstanceOf(PackageRefusal.class);
    }

    @Test
    void theLongestUnusedGoFirstAndAFileThatCannotFitDrivesNoneOut() throws IOException {
        settings = settings.with(NetworkOptions.PACKAGE_CACHE, "1MiB");
        index.put("/simple/demo/", "<a href=/a.whl></a><a href=/b.whl></a><a href=/c.whl></a><a href=/huge.whl></a>");
        List.of("/a.whl", "/b.whl", "/c.whl").forEach(path -> index.put(path, new byte[400 << 10]));
        index.put("/huge.whl", new byte[2 << 20]);
        for (String file : List.of("a", "b", "a", "c")) {
            assertThat(get(PAGE + "0/" + file + ".whl")).hasSize(400 << 10);
        }
        assertThatThrownBy(() -> get(PAGE + "0/huge.whl")).hasMessageContaining("--package-cache");
        var _ = get(PAGE + "0/a.whl");

        assertThat(index.count("/a.whl")).isOne();
        try (var files = Files.list(data.resolve("packages"))) {
            assertThat(files.mapToLong(file -> file.toFile().length()).sum()).isBetween(800L << 10, 1L << 20);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/-/pypi/simple/Tiny.Demo/, true",
        "/-/pypi/simple/types-six/, true",
        "/-/pypi/simple/tiny-demo2/, false",
        "/-/pypi/simple/left/0/left.whl, false",
        "/types-six, false",
        "/left, true",
        "/@types%2fnode, true",
        "/left/@other/left/-/left-1.0.0.tgz, false"
    })
    void theOperatorCanLimitTheNames(String path, boolean allowed) {
        settings = settings.with(NetworkOptions.ALLOWED_PACKAGES, "tiny_demo, pypi:types-*, npm:left, @types/*");
        assertThatThrownBy(() -> get(path)).hasMessageContaining(allowed ? "not in the index" : "--allowed-packages");
        assertThat(index.asked).hasSize(allowed ? 1 : 0);
    }

    @Test
    void anNpmPageNamesTheRegistryInUseAndALockFilesPathIsUnderstood() throws Exception {
        index.npm("@acme/left", "");
        assertThat(get("/@acme%2fleft"))
                .contains(NpmFormat.DEFAULT_REGISTRY + "@acme/left/-/left-1.0.0.tgz", "sha512-", "postinstall")
                .doesNotContain("127.0.0.1", "signed");
        assertThat(get("/api/npm/all/@acme/left/-/@acme/left-1.0.0.tgz"))
                .isEqualTo(get("/@acme/left/-/left-1.0.0.tgz"));
        assertThat(index.count("/blobs/@acme/left")).isOne();
    }

    @Test
    void pipsExtraIndexesAreOnePageAndItsProxyIsUsed() throws IOException {
        settings = settings.without(NetworkOptions.PYPI_INDEX);
        environment.putAll(Map.of(
                "PIP_INDEX_URL",
                index.url("/simple"),
                "PIP_EXTRA_INDEX_URL",
                "http://behind-the-proxy.invalid/more",
                "http_proxy",
                other.url(""),
                "no_proxy",
                "localhost, 127.0.0.1"));
        offer("demo.whl", "first");
        other.put("/more/demo/", "<a href=demo.whl>");
        other.put("/more/demo/demo.whl", "second");

        assertThat(get(PAGE)).contains("0/demo.whl", "1/demo.whl");
        assertThat(get(PAGE + "0/demo.whl")).isEqualTo("first");
        assertThat(get(PAGE + "1/demo.whl")).isEqualTo("second");
    }

    /** With a made-up resolver. */
    @ParameterizedTest
    @CsvSource({
        "203.0.113.1, 203.0.113.2, true",
        "203.0.113.1, 10.0.0.2, false",
        "203.0.113.1, 127.0.0.1, false",
        "10.0.0.1, 10.0.0.2, true",
        "10.0.0.1, 127.0.0.1, false",
        "10.0.0.1, ::1, false",
        "10.0.0.1, 0.0.0.0, false",
        "127.0.0.1, 10.0.0.2, true",
        "10.0.0.1, 169.254.169.254, false"
    })
    void aPageLeadsNoCloserToHomeThanItsIndex(String own, String named, boolean followed) throws IOException {
        Upstream.Resolver resolver =
                host -> new InetAddress[] {InetAddress.ofLiteral(host.equals("index") ? own : named)};
        if (followed) {
            assertThat(Upstream.resolve("files", "index", resolver)).containsExactly(InetAddress.ofLiteral(named));
        } else {
            assertThatThrownBy(() -> Upstream.resolve("files", "index", resolver))
                    .hasMessageContaining("private");
        }
    }

    @Test
    void doctorNamesTheIndexWithoutItsPassword() {
        assertThat(cache().examine(Registry.PYPI).detail()).endsWith("through a cache of " + index.url(""));
    }

    @Override
    public boolean isWaiting() {
        return true;
    }

    @Override
    public void warn(String sentence) {
        warnings.add(sentence);
    }

    private void offer(String file, String content) {
        index.put("/simple/demo/", "<a href='/" + file + "#sha256=" + Sha256.of(content) + "'>x</a>");
        index.put("/" + file, content);
    }

    private synchronized PackageCache cache() {
        if (cache == null) {
            environment.putAll(Map.of("HOME", data.toString(), "PIP_CONFIG_FILE", "/dev/null"));
            cache = new PackageCache(settings.with(Options.DATA, data.toString()), environment);
        }
        return cache;
    }

    private String get(String path) throws IOException {
        var text = new StringBuilder();
        try (var reply = cache().get(PackagePath.parse(path).orElseThrow(), "", this)) {
            for (var part : reply.parts()) {
                text.append(new String(Channels.newInputStream(part).readAllBytes(), UTF_8));
            }
        }
        return text.toString();
    }
}
