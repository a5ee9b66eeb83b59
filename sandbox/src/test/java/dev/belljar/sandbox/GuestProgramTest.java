package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GuestProgramTest {
    @Test
    void everyFileOfTheGuestIsSent() {
        assertThat(modules("belljar_guest")).containsExactlyInAnyOrderElementsOf(GuestProgram.MODULES);
        assertThat(modules("belljar_keeper")).containsExactlyInAnyOrderElementsOf(GuestProgram.KEEPER);
    }

    private static Stream<String> modules(String folder) {
        return Stream.of(new File("guest", folder).list())
                .filter(name -> name.endsWith(".py"))
                .map(name -> name.replace(".py", ""));
    }
}
