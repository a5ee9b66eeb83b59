package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.regex.Pattern;

/** A session is private to one account, or to one of its users. */
record SessionKey(Caller caller, String id) {
    private static final Pattern ID = Pattern.compile("[^\\p{Cc}\\p{Cs}]{1,128}");

    SessionKey {
        if (!ID.matcher(id).matches()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The session_id cannot be " + Text.quote(id)
                            + ". It has 1 to 128 characters, and no control character.");
        }
    }

    /** A caller that names no user sees those of all the account's users too. */
    boolean isListedFor(Caller viewer) {
        return caller.equals(viewer)
                || (viewer.user().isEmpty() && viewer.account().equals(caller.account()));
    }
}
