package dev.belljar.lasting;

import dev.belljar.core.Caller;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultIterable;

/** The sandboxes' rows, within a transaction. */
record SandboxTable(Handle handle) {
    static final String OF_CALLER = "account = ? AND user_id = ?";

    Optional<SandboxInfo> find(String id) {
        return where("id = ?", id).findOne();
    }

    Optional<SandboxInfo> madeFor(Caller caller, String requestKey) {
        return where(OF_CALLER + " AND request_key = ?", caller.account(), user(caller), requestKey)
                .findFirst();
    }

    ResultIterable<SandboxInfo> where(String condition, Object... values) {
        return handle.select("SELECT * FROM sandboxes WHERE " + condition, values)
                .map((row, _) -> read(row));
    }

    long count(String account) {
        return handle.select("SELECT COUNT(*) FROM sandboxes WHERE account = ?", account)
                .mapTo(Long.class)
                .one();
    }

    List<String> ids(String condition, Object... values) {
        return handle.select("SELECT id FROM sandboxes WHERE " + condition, values)
                .mapTo(String.class)
                .list();
    }

    void insert(SandboxInfo info, String requestKey) {
        handle.execute(
                "INSERT INTO sandboxes (id, account, user_id, project, spec, token, traffic_token, request_key, paused,"
                        + " owner, archive, started_us, ends_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, FALSE, ?, '', ?, ?)",
                info.id(),
                info.caller().account(),
                user(info.caller()),
                info.spec().project().orElse(""),
                info.spec().toText(),
                info.token(),
                info.trafficToken(),
                requestKey,
                info.owner(),
                micros(info.startedAt()),
                info.endsAt().toEpochMilli());
    }

    /** Only if the row has the owner and the archive that it had, so a server that has lost it changes nothing. */
    boolean replace(SandboxInfo old, SandboxInfo info) {
        return handle.createUpdate("UPDATE sandboxes SET spec = ?, paused = ?, owner = ?, archive = ?, ends_at = ?,"
                                + " expires_at = ? WHERE id = ? AND owner = ? AND archive = ?")
                        .bind(0, info.spec().toText())
                        .bind(1, info.paused())
                        .bind(2, info.owner())
                        .bind(3, info.archive())
                        .bind(4, info.endsAt().toEpochMilli())
                        .bindBySqlType(
                                5, info.expiresAt().map(Instant::toEpochMilli).orElse(null), Types.BIGINT)
                        .bind(6, old.id())
                        .bind(7, old.owner())
                        .bind(8, old.archive())
                        .execute()
                > 0;
    }

    void delete(String id) {
        handle.execute("DELETE FROM sandboxes WHERE id = ?", id);
    }

    static String user(Caller caller) {
        return caller.user().orElse("");
    }

    static long micros(Instant time) {
        return ChronoUnit.MICROS.between(Instant.EPOCH, time);
    }

    private static SandboxInfo read(ResultSet row) throws SQLException {
        long expiry = row.getLong("expires_at");
        return new SandboxInfo(
                row.getString("id"),
                new Caller(
                        row.getString("account"),
                        Optional.of(row.getString("user_id")).filter(user -> !user.isEmpty())),
                SandboxSpec.parse(row.getString("spec")),
                row.getString("token"),
                row.getString("traffic_token"),
                row.getBoolean("paused"),
                row.getString("owner"),
                row.getString("archive"),
                Instant.EPOCH.plus(row.getLong("started_us"), ChronoUnit.MICROS),
                Instant.ofEpochMilli(row.getLong("ends_at")),
                expiry == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(expiry)));
    }
}
