package dev.belljar.lasting;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Lets one thread at a time work on each of any number of things. It is not reentrant. */
final class KeyedLock<K> {
    private final Map<K, CompletableFuture<Void>> taken = new ConcurrentHashMap<>();

    <T> T take(K key, Supplier<T> work) {
        var mine = new CompletableFuture<Void>();
        for (var other = taken.putIfAbsent(key, mine); other != null; other = taken.putIfAbsent(key, mine)) {
            other.join();
        }
        try {
            return work.get();
        } finally {
            taken.remove(key);
            mine.complete(null);
        }
    }

    /** Returns whether it was. */
    boolean runIfFree(K key, Runnable work) {
        var mine = new CompletableFuture<Void>();
        if (taken.putIfAbsent(key, mine) != null) {
            return false;
        }
        try {
            work.run();
            return true;
        } finally {
            taken.remove(key);
            mine.complete(null);
        }
    }

    void run(K key, Runnable work) {
        var _ = take(key, () -> {
            work.run();
            return key;
        });
    }
}
