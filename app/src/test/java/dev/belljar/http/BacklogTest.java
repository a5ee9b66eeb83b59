package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.run.Admission;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jetty.io.ByteArrayEndPoint;
import org.eclipse.jetty.io.EndPoint;
import org.junit.jupiter.api.Test;

class BacklogTest {
    @Test
    void anAccountFarPastItsShareLosesItsOldestRepliesAndNobodyElseSuffers() {
        var admission = new Admission(2, 0);
        // Replies so large that any heap has room for only the least number, eight, of which one account gets six.
        var backlog = new Backlog(ByteSize.parse("1TiB"), admission);
        var clients =
                Stream.<EndPoint>generate(ByteArrayEndPoint::new).limit(15).toList();
        clients.forEach(client -> backlog.begin("deaf", client));

        assertThat(clients).filteredOn(EndPoint::isOpen).isEqualTo(clients.subList(4, 15));
        assertThatThrownBy(() -> backlog.admit("deaf")).hasMessageContaining("waiting to be read");
        assertThatThrownBy(() -> admission.acquire("deaf", new Cancellation())).hasMessageContaining("busy");
        backlog.admit("other");
        admission.acquire("other", new Cancellation()).close();

        clients.forEach(client -> backlog.end("deaf", client));
        backlog.admit("deaf");
        admission.acquire("deaf", new Cancellation()).close();
        assertThat(backlog).extracting("byAccount", "paused", "waiting").containsExactly(Map.of(), Map.of(), 0);
    }
}
