package dev.belljar.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SystemSha256Test {
    @Test
    void itAgreesWithTheJdkHoweverItIsFedAndWhereverTheCollectorMovesIt() throws NoSuchAlgorithmException {
        byte[] bytes = new byte[1 << 20];
        new Random(1).nextBytes(bytes);
        var system = SystemSha256.start().orElseThrow();
        var jdk = MessageDigest.getInstance("SHA-256");
        assertThat(system.digest()).isEqualTo(jdk.digest());
        for (int length : new int[] {0, 54, 55, 63, 64, 262_144, 262_145, 1_000_000}) {
            for (var digest : List.of(system, jdk)) {
                digest.update(bytes, 0, 100);
                digest.reset();
                digest.update((byte) 7);
                System.gc();
                digest.update(bytes, 3, length);
            }
            assertThat(system.digest()).as("%d bytes", length).isEqualTo(jdk.digest());
        }
    }
}
