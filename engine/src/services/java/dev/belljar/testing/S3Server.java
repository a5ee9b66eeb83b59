package dev.belljar.testing;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A running SeaweedFS with one bucket. An engine in this JVM finds its credentials by itself. */
public final class S3Server extends Service {
    /** A key with the same secret, which may not write. */
    public static final String READER = "reader";

    private static final String BUCKET = "belljar";
    private static final String KEY = "belljar";
    private static final String SECRET = "belljar-test";
    private static S3Server shared;

    private final S3Client client = S3Client.builder()
            .endpointOverride(URI.create(endpoint()))
            .forcePathStyle(true)
            .region(Region.US_EAST_1)
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .credentialsProvider(() -> AwsBasicCredentials.create(KEY, SECRET))
            .build();

    public S3Server() {
        super("s3");
        System.setProperty("aws.accessKeyId", KEY);
        System.setProperty("aws.secretAccessKey", SECRET);
        start();
    }

    /** One for all tests of this JVM. A test that stops it starts it again. */
    public static synchronized S3Server shared() {
        if (shared == null) {
            shared = untilExit(new S3Server());
        }
        return shared;
    }

    public String endpoint() {
        return "http://127.0.0.1:" + port;
    }

    /** Returns the value for --blobs. */
    public String newPlace() {
        return "s3://" + BUCKET + "/" + UUID.randomUUID();
    }

    /** What a command needs besides --blobs. */
    public Map<String, String> variables() {
        return Map.of("BELLJAR_S3_ENDPOINT", endpoint(), "AWS_ACCESS_KEY_ID", KEY, "AWS_SECRET_ACCESS_KEY", SECRET);
    }

    /** The keys of the blobs beneath a prefix. */
    public List<String> blobs(String prefix) {
        return client.listObjectsV2Paginator(request -> request.bucket(BUCKET).prefix(prefix)).contents().stream()
                .map(S3Object::key)
                .filter(key -> key.contains("/blobs/"))
                .toList();
    }

    public void put(String key, String text) {
        client.putObject(request -> request.bucket(BUCKET).key(key), RequestBody.fromString(text));
    }

    public void delete(String key) {
        client.deleteObject(request -> request.bucket(BUCKET).key(key));
    }

    @Override
    void probe() {
        if (client.listBuckets().buckets().isEmpty()) {
            client.createBucket(request -> request.bucket(BUCKET));
        }
        // Large enough to need its volume server.
        put("probe", "x".repeat(100_000));
    }
}
