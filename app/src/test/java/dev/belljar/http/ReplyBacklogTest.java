package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.admission.RunQueue;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jetty.io.ByteArrayEndPoint;
import org.eclipse.jetty.io.EndPoint;
import org.junit.jupiter.api.Test;

class ReplyBacklogTest {
    @Test
    void anAccountFarPastItsShareLosesItsOldestRepliesAndNobodyElseSuffers() {
        var queue = new RunQueue(2, 0);
        // Replies so large that any heap has room for only the least number, eight, of which one account gets six.
        var backlog = new ReplyBacklog(ByteSize.parse("1TiB"), queue);
        var clients =
                Stream.<EndPoint>generate(ByteArrayEndPoint::new).limit(15).toList();
        clients.forEach(client -> backlog.begin("deaf", client));

        assertThat(clients).filteredOn(EndPoint::isOpen).isEqualTo(clients.subList(4, 15));
        assertThatThrownBy(() -> backlog.admit("deaf")).hasMessageContaining("waiting to be read");
        assertThatThrownBy(() -> queue.acquire("deaf", new Cancellation())).hasMessageContaining("busy");
        backlog.admit("other");
        queue.acquire("other", new Cancellation()).close();

        clients.forEach(client -> backlog.end("deaf", client));
        backlog.admit("deaf");
        queue.acquire("deaf", new Cancellation()).close();
        assertThat(backlog).extracting("byAccount", "paused", "waiting").containsExactly(Map.of(), Map.of(), 0);
    }
}
