package dev.belljar.workspace;

import dev.belljar.admission.Shares;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.workspace.path.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** An open file pins its copy from S3 for as long as its reader likes, so the room for those is divided between accounts. */
final class OpenFileShares {
    private record Pin(String account, String sha256, long size) {}

    private final Store store;
    private final Map<Pin, Integer> readers = new HashMap<>();
    private @Nullable Shares shares;

    OpenFileShares(Store store) {
        this.store = store;
    }

    /** Call it before the content is opened, since a fetch takes room too. An account's readers of one content count once. */
    HeldLock take(String account, Node content) {
        return store.blobs()
                .roomForOpen()
                .map(room -> take(new Pin(account, content.sha256(), content.size()), room.bytes()))
                .orElse(() -> {});
    }

    private synchronized HeldLock take(Pin pin, long room) {
        if (shares == null) {
            shares = new Shares(room);
        }
        var from = shares;
        if (!readers.containsKey(pin) && !from.tryTake(pin.account(), pin.size())) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: the files that the account is reading fill its share of the cache. Try again shortly.");
        }
        readers.merge(pin, 1, Integer::sum);
        var given = new AtomicBoolean();
        return () -> {
            if (!given.getAndSet(true)) {
                giveBack(pin, from);
            }
        };
    }

    private synchronized void giveBack(Pin pin, Shares to) {
        if (readers.computeIfPresent(pin, (_, count) -> count == 1 ? null : count - 1) == null) {
            to.giveBack(pin.account(), pin.size());
        }
    }
}
