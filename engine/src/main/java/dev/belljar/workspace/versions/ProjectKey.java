package dev.belljar.workspace.versions;

import dev.belljar.core.Caller;
import dev.belljar.core.Sha256;
import org.jdbi.v3.core.Handle;

/**
 * What a project's history is kept under. A part that does not apply is empty: a folder's history has no owner, so
 * that it goes with the folder to whichever account is given that.
 *
 * @param folder its real path, as a URI
 */
public record ProjectKey(String id, String account, String user, String name, String folder) {
    public static ProjectKey of(Caller caller, String name) {
        return of(caller.account(), caller.user().orElse(""), name, "");
    }

    public static ProjectKey ofFolder(String folder) {
        return of("", "", "", folder);
    }

    /** Gives the project its row, unless it has one. */
    void insert(Handle handle) {
        handle.execute(
                "INSERT INTO projects (id, account, user_id, name, folder) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                id,
                account,
                user,
                name,
                folder);
    }

    private static ProjectKey of(String account, String user, String name, String folder) {
        String id = Sha256.of(String.join("\0", account, user, name, folder)).substring(0, 32);
        return new ProjectKey(id, account, user, name, folder);
    }
}
