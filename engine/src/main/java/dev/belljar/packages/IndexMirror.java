package dev.belljar.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStreamWriter;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;

/**
 * The cached part of one index. A page is checked with the index at each request, and a file is fetched once. For each
 * page the cache has what sandboxes get, and its links, after a line with its ETag.
 */
final class IndexMirror implements AutoCloseable {
    /** For a page that the cache could answer by itself. */
    private static final Duration SHORT_PATIENCE = Duration.ofSeconds(5);

    /** An index that is a cache itself may fetch all of a file before it answers. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** So that an install waits once for an index that is down, and not for each package. */
    private static final Duration REST = Duration.ofSeconds(15);

    /** The index lacks a package, or takes no HEAD. */
    private static final Set<Integer> NO_FAULT =
            Set.of(HttpStatus.NOT_FOUND_404, HttpStatus.METHOD_NOT_ALLOWED_405, HttpStatus.NOT_IMPLEMENTED_501);

    private static final String LINKS = " links";

    private final Source source;
    private final int place;
    private final IndexFormat format;
    private final Upstream upstream;
    private final CacheFolder cache;
    private final Map<String, CountDownLatch> downloads = new ConcurrentHashMap<>();
    private volatile Instant restsUntil = Instant.MIN;

    /** @param place among the indexes that may have a package */
    IndexMirror(Source source, int place, IndexFormat format, Upstream upstream, CacheFolder cache) {
        this.source = source;
        this.place = place;
        this.format = format;
        this.upstream = upstream;
        this.cache = cache;
    }

    /** Empty if the index has no such package. */
    Optional<FileChannel> page(String name, String type, Requester requester) throws IOException {
        return refresh(name, type, requester) ? Optional.of(reopen(key(name, type))) : Optional.empty();
    }

    /** Empty if the package's page names no such file. */
    Optional<FileChannel> file(String name, String file, Requester requester) throws IOException {
        if (!format.isFrom(place, file)) {
            return Optional.empty();
        }
        for (String type : format.types()) {
            var link = link(name, type, file);
            var cached = link.isPresent() ? cache.open(key(name, link.get())) : Optional.<FileChannel>empty();
            if (cached.isPresent()) {
                return cached;
            }
        }
        String type = format.types().stream()
                .filter(each -> cache.has(key(name, each)))
                .findFirst()
                .orElse(format.types().getFirst());
        // An address from an old page may have expired.
        var link = refresh(name, type, requester) ? link(name, type, file) : Optional.<PackageLink>empty();
        return link.isPresent()
                ? Optional.of(fetchOnce(key(name, link.get()), link.get(), requester))
                : Optional.empty();
    }

    /** Throws unless the index answers, whether or not it has the package. */
    void probe(String name) throws IOException {
        try (var answer = upstream.ask("HEAD", source.base() + format.pathOf(name), Map.of(), SHORT_PATIENCE)) {
            if (!NO_FAULT.contains(answer.status())) {
                requireOk(answer);
            }
        }
    }

    @Override
    public void close() {
        upstream.close();
    }

    /** Returns whether there is such a package. */
    private boolean refresh(String name, String type, Requester requester) throws IOException {
        String key = key(name, type);
        var etag = cache.has(key) ? line(key, "") : Optional.<String>empty();
        if (etag.isPresent() && Instant.now().isBefore(restsUntil)) {
            return useStale(requester);
        }
        var headers = new HashMap<HttpHeader, String>();
        headers.put(HttpHeader.ACCEPT, type + ", */*;q=0.1");
        headers.put(HttpHeader.ACCEPT_ENCODING, "gzip");
        etag.filter(tag -> !tag.isEmpty()).ifPresent(tag -> headers.put(HttpHeader.IF_NONE_MATCH, tag));
        int status = 0;
        try (var answer = upstream.ask(
                "GET", source.base() + format.pathOf(name), headers, etag.isPresent() ? SHORT_PATIENCE : PATIENCE)) {
            status = answer.status();
            if (status == HttpStatus.NOT_FOUND_404 || status == HttpStatus.GONE_410) {
                cache.remove(key + LINKS);
                return false;
            }
            if (status != HttpStatus.NOT_MODIFIED_304 || etag.isEmpty()) {
                requireOk(answer);
                store(name, key, answer, requester);
            }
            return true;
        } catch (IOException e) {
            // An index that refuses a package has not gone down.
            boolean refuses = HttpStatus.isClientError(status) && status != HttpStatus.TOO_MANY_REQUESTS_429;
            if (etag.isEmpty() || refuses || !requester.isWaiting()) {
                throw e;
            }
            if (status == 0) {
                restsUntil = Instant.now().plus(REST);
            }
            return useStale(requester);
        }
    }

    private static boolean useStale(Requester requester) {
        requester.warn("A package index did not answer, so Belljar's cache stood in. It may lack the newest versions.");
        return true;
    }

    private void store(String name, String key, Upstream.Answer answer, Requester requester) throws IOException {
        try (var page = cache.draft(key);
                var links = cache.draft(key + LINKS)) {
            var pageText = new BufferedWriter(new OutputStreamWriter(page, UTF_8));
            var linksText = new BufferedWriter(new OutputStreamWriter(links, UTF_8));
            linksText.write(answer.header(HttpHeader.ETAG).orElse("") + "\n");
            format.rewrite(
                    name, place, answer.address(), whileWanted(answer.decoded(), requester), pageText, linksText);
            pageText.flush();
            linksText.flush();
            // The ETag goes last, so that it never vouches for an older page.
            page.keep();
            links.keep();
        }
    }

    private Optional<PackageLink> link(String name, String type, String file) throws IOException {
        return line(key(name, type), file + " ").map(PackageLink::parse);
    }

    private Optional<String> line(String pageKey, String start) throws IOException {
        var links = cache.open(pageKey + LINKS);
        if (links.isEmpty()) {
            return Optional.empty();
        }
        try (var reader = new BufferedReader(Channels.newReader(links.get(), UTF_8))) {
            return reader.lines().filter(line -> line.startsWith(start)).findFirst();
        }
    }

    /** Those who ask for one file at once wait for the first, and the next takes over if that one leaves. */
    private FileChannel fetchOnce(String key, PackageLink link, Requester requester) throws IOException {
        var mine = new CountDownLatch(1);
        for (CountDownLatch other; (other = downloads.putIfAbsent(key, mine)) != null; ) {
            try {
                other.await();
            } catch (InterruptedException e) {
                throw new InterruptedIOException();
            }
        }
        try {
            if (!cache.has(key)) {
                download(key, link, requester);
            }
            return reopen(key);
        } finally {
            downloads.remove(key);
            mine.countDown();
        }
    }

    private void download(String key, PackageLink link, Requester requester) throws IOException {
        try (var answer = upstream.ask("GET", link.url(), Map.of(HttpHeader.ACCEPT_ENCODING, "identity"), PATIENCE);
                var draft = cache.draft(key)) {
            requireOk(answer);
            cache.requireRoomFor(answer.response().getHeaders().getLongField(HttpHeader.CONTENT_LENGTH));
            var digest = link.digest();
            var body = whileWanted(answer.body(), requester);
            byte[] chunk = new byte[1 << 16];
            for (int count; (count = body.read(chunk)) >= 0; ) {
                draft.write(chunk, 0, count);
                if (digest.isPresent()) {
                    digest.get().update(chunk, 0, count);
                }
            }
            if (digest.isPresent() && !link.matches(digest.get())) {
                throw new Upstream.Failed("the file that it sent does not have the hash on its page");
            }
            draft.keep();
        }
    }

    private FileChannel reopen(String key) throws IOException {
        return cache.open(key).orElseThrow(() -> new CacheFolder.NoRoom("`--package-cache` is too small to keep it"));
    }

    private static void requireOk(Upstream.Answer answer) throws Upstream.Failed {
        if (answer.status() != HttpStatus.OK_200) {
            throw new Upstream.Failed("it answered with status " + answer.status());
        }
    }

    private static void requireWanted(Requester requester) throws IOException {
        if (!requester.isWaiting()) {
            throw new IOException("nobody waits for it");
        }
    }

    private static InputStream whileWanted(InputStream body, Requester requester) {
        return new FilterInputStream(body) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                requireWanted(requester);
                return super.read(into, offset, length);
            }
        };
    }

    private String key(String name, String type) {
        return String.join(" ", source.base().toString(), Integer.toString(place), name, type);
    }

    private String key(String name, PackageLink link) {
        return String.join(" ", source.base().toString(), name, link.file(), link.hash());
    }
}
