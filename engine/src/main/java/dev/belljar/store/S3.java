package dev.belljar.store;

import dev.belljar.config.BucketUrl;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Base64;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProviderChain;
import software.amazon.awssdk.auth.credentials.ContainerCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.SystemPropertyCredentialsProvider;
import software.amazon.awssdk.auth.credentials.WebIdentityTokenFileCredentialsProvider;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** The objects beneath one prefix of a bucket. All that is peculiar to the S3 client is here. */
final class S3 implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(15);
    private static final int AT_ONCE = 16;
    /** The answers that a wrong setting brings. */
    private static final Set<Integer> MISDIRECTED = Set.of(301, 400, 401, 403, 404);

    private static final long SLOWEST_BYTES_A_SECOND = 1 << 20;

    private final BucketUrl address;
    private final AwsCredentialsProviderChain credentials = credentials();
    private final S3Client client;

    S3(Settings settings) {
        this.address = settings.get(StorageOptions.BLOBS);
        var endpoint = settings.find(StorageOptions.S3_ENDPOINT);
        var builder = S3Client.builder()
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .connectionTimeout(Duration.ofSeconds(3))
                        .socketTimeout(PATIENCE))
                .region(Region.of(settings.find(StorageOptions.S3_REGION)
                        .or(() -> variable("AWS_REGION"))
                        .or(() -> variable("AWS_DEFAULT_REGION"))
                        .orElse("us-east-1")))
                .credentialsProvider(credentials)
                // Other stores than Amazon's often lack its newer checksums, its chunks and a host name for each
                // bucket.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(
                        s3 -> s3.chunkedEncodingEnabled(false).pathStyleAccessEnabled(endpoint.isPresent()));
        endpoint.ifPresent(builder::endpointOverride);
        this.client = builder.build();
    }

    BucketUrl address() {
        return address;
    }

    void requireCredentials() {
        try {
            var _ = credentials.resolveCredentials();
        } catch (SdkException e) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "There are no credentials for " + address + ". Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY;"
                            + " docs/cluster.md has the other ways.",
                    e);
        }
    }

    /** The store refuses it unless it arrives whole. */
    void put(String name, Path file) {
        try (var content = Files.newInputStream(file)) {
            var digest = MessageDigest.getInstance("MD5");
            long size = content.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            var _ = ask(() -> client.putObject(
                    request -> request.bucket(address.bucket())
                            .key(address.prefix() + name)
                            .contentType("application/octet-stream")
                            .contentMD5(Base64.getEncoder().encodeToString(digest.digest()))
                            // A socket's own time-out does not cover a write.
                            .overrideConfiguration(more ->
                                    more.apiCallAttemptTimeout(PATIENCE.plusSeconds(size / SLOWEST_BYTES_A_SECOND))),
                    RequestBody.fromFile(file)));
        } catch (IOException e) {
            throw Disk.failure(e);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    void putText(String name, String text) {
        var _ = ask(() -> client.putObject(
                request -> request.bucket(address.bucket()).key(address.prefix() + name),
                RequestBody.fromString(text)));
    }

    /** A transfer that breaks off is an outage, never an end or an IOException: it says nothing about the object. */
    InputStream get(String name) throws NoSuchFileException {
        Optional<ResponseInputStream<GetObjectResponse>> found = ask(() -> {
            try {
                return Optional.of(client.getObject(
                        request -> request.bucket(address.bucket()).key(address.prefix() + name)));
            } catch (NoSuchKeyException e) {
                return Optional.empty();
            }
        });
        var response = found.orElseThrow(() -> new NoSuchFileException(name));
        return new Download(
                response,
                Optional.ofNullable(response.response().contentLength()).orElse(0L));
    }

    void delete(String name) {
        var _ = ask(() ->
                client.deleteObject(request -> request.bucket(address.bucket()).key(address.prefix() + name)));
    }

    /** Shows the names that begin so and their sizes, up to 1,000 at a time. */
    void list(String start, Consumer<Map<String, Long>> pages) {
        var listing = client.listObjectsV2Paginator(
                        request -> request.bucket(address.bucket()).prefix(address.prefix() + start))
                .iterator();
        while (listing.hasNext()) {
            pages.accept(ask(listing::next).contents().stream()
                    .collect(Collectors.toMap(
                            object -> object.key().substring(address.prefix().length()), S3Object::size)));
        }
    }

    @Override
    public void close() {
        try (credentials) {
            client.close();
        }
    }

    /** For requests, whose time is mostly the way there and back. */
    static <T> void together(Collection<T> items, Consumer<T> work) {
        if (items.size() <= 1) {
            items.forEach(work);
            return;
        }
        var _ = items.stream()
                .gather(Gatherers.mapConcurrent(AT_ONCE, item -> {
                    work.accept(item);
                    return item;
                }))
                .toList();
    }

    private static <T> T ask(Supplier<T> request) {
        try {
            return request.get();
        } catch (S3Exception e) {
            String code = Optional.ofNullable(e.awsErrorDetails())
                    .map(details -> details.errorCode())
                    .map(name -> " " + Text.visible(name))
                    .orElse("");
            if (MISDIRECTED.contains(e.statusCode())) {
                throw new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "The S3 store answered " + e.statusCode() + code + ". Nothing was changed. If that lasts,"
                                + " check the credentials and their rights, --blobs, --s3-endpoint and --s3-region.",
                        e);
            }
            throw outage("answered " + e.statusCode() + code, e);
        } catch (SdkException | UncheckedIOException e) {
            if (Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                    .anyMatch(CertificateException.class::isInstance)) {
                throw new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "The S3 store's certificate is from no trusted authority, has expired, or is for another name."
                                + " Nothing was changed. docs/cluster.md says how to trust an authority.",
                        e);
            }
            throw outage("cannot be reached", e);
        }
    }

    private static BelljarException outage(String what, Exception cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE, "The S3 store " + what + ". Nothing was changed. Try again shortly.", cause);
    }

    /** The SDK's own order, except that no machine's metadata address is asked unless the operator says so. */
    private static AwsCredentialsProviderChain credentials() {
        var chain = AwsCredentialsProviderChain.builder()
                .credentialsProviders(
                        SystemPropertyCredentialsProvider.create(),
                        EnvironmentVariableCredentialsProvider.create(),
                        WebIdentityTokenFileCredentialsProvider.create(),
                        ProfileCredentialsProvider.create(),
                        ContainerCredentialsProvider.create());
        if (variable("AWS_EC2_METADATA_DISABLED")
                .filter("false"::equalsIgnoreCase)
                .isPresent()) {
            chain.addCredentialsProvider(InstanceProfileCredentialsProvider.create());
        }
        return chain.build();
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    private static final class Download extends InputStream {
        private final InputStream body;
        private long missing;

        Download(InputStream body, long length) {
            this.body = body;
            this.missing = length;
        }

        @Override
        public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            try {
                int count = body.read(into, offset, length);
                if (count < 0 && missing > 0) {
                    throw new IOException("The body is short");
                }
                missing -= Math.max(0, count);
                return count;
            } catch (IOException | SdkException e) {
                throw outage("broke off a transfer", e);
            }
        }

        @Override
        public void close() throws IOException {
            body.close();
        }
    }
}
