package dev.belljar.packages;

import dev.belljar.core.Sha256;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A file that an index's page names. None of its parts has white space.
 *
 * @param hash such as sha256=HEX; empty if the page gives none
 */
record PackageLink(String file, String hash, String url) {
    private static final Pattern HASH = Pattern.compile("(md5|sha1|sha224|sha256|sha384|sha512)=\\p{XDigit}+");

    /** Empty for a text that is no hash. */
    static String hash(String text) {
        return HASH.matcher(text).matches() ? text.toLowerCase(Locale.ROOT) : "";
    }

    static PackageLink parse(String line) {
        String[] parts = line.split(" ", 3);
        return new PackageLink(parts[0], parts[1], parts[2]);
    }

    String line() {
        return file + " " + hash + " " + url.replaceAll("\\s", "%20") + "\n";
    }

    Optional<MessageDigest> digest() {
        if (hash.isEmpty()) {
            return Optional.empty();
        }
        String algorithm = hash.substring(0, hash.indexOf('='));
        try {
            return Optional.of(
                    algorithm.equals("sha256")
                            ? Sha256.start()
                            : MessageDigest.getInstance(algorithm.replace("sha", "SHA-")));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has it", e);
        }
    }

    boolean matches(MessageDigest digest) {
        return hash.endsWith("=" + Sha256.finish(digest));
    }
}
