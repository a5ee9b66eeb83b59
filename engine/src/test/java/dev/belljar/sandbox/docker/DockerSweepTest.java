package dev.belljar.sandbox.docker;

import static dev.belljar.sandbox.docker.TestEngine.HOST;
import static dev.belljar.sandbox.docker.TestEngine.IMAGE;
import static dev.belljar.sandbox.docker.TestEngine.docker;
import static dev.belljar.sandbox.docker.TestEngine.open;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("docker")
class DockerSweepTest {
    private final List<String> made = new ArrayList<>();

    @AfterEach
    void removeWhatWasSpared() throws Exception {
        for (String id : remaining()) {
            docker("rm", "--force", id);
        }
    }

    @Test
    void startUpRemovesTheContainersOfDeadOwnersAndNoOthers() throws Exception {
        var process = new ProcessBuilder("cat").start();
        var dead = Owner.of(process.pid());
        process.destroyForcibly().waitFor();
        var living = Owner.of(ProcessHandle.current().parent().orElseThrow().pid());

        create(dead.label());
        docker("start", create(dead.label()));
        create(new Owner(living.scope(), living.pid(), "1").label()); // Its process id has been reused.
        var spared = List.of(
                create(living.label()),
                create(new Owner("another machine", dead.pid(), dead.birth()).label()),
                create("not Belljar's form"));

        open().close();

        assertThat(remaining()).containsExactlyInAnyOrderElementsOf(spared);
    }

    @Test
    void unseenOwnersContainerIsRemovedOnceStaleUnlessItRuns() throws Exception {
        String label = new Owner("another machine", 1, "1").label();
        create(label);
        String running = docker("start", create(label));

        try (var engine = Engine.connect(URI.create(HOST))) {
            new Sweep(engine, Owner.current(), Duration.ZERO).run(_ -> false);
        }

        assertThat(remaining()).containsExactly(running);
    }

    private String create(String label) throws Exception {
        made.add(docker("create", "--network=none", "--label", Owner.LABEL + "=" + label, IMAGE, "sleep", "300"));
        return made.getLast();
    }

    private List<String> remaining() throws Exception {
        return docker("ps", "-aq", "--no-trunc").lines().filter(made::contains).toList();
    }
}
