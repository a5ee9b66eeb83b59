package dev.belljar.replica;

/**
 * One start of one server.
 *
 * @param address where the others reach it, as HOST:PORT
 * @param fingerprint of its public key. It is no secret
 * @param renewedAt when it last renewed its lease, in milliseconds by the database's clock
 */
public record Replica(String id, String address, String fingerprint, long renewedAt) {
    @Override
    public String toString() {
        return id + " at " + address;
    }
}
