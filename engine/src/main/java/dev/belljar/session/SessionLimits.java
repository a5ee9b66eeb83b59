package dev.belljar.session;

import dev.belljar.admission.Shares;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Profile;
import java.time.Duration;

/**
 * The operator's bounds on sessions.
 *
 * @param usualMode that of a new session whose first call names none
 * @param output how much is kept of stdout, and of stderr, in full mode
 */
public record SessionLimits(
        int perAccount,
        Duration idle,
        Duration maxTimeout,
        SessionMode usualMode,
        boolean allowFull,
        ByteSize output,
        Profile profile) {
    /** Throws unless the caller may open another, when its account has so many, and so many of those are its own. */
    void requireRoom(Caller caller, long ofAccount, long own) {
        if (perAccount == 0) {
            throw new BelljarException(
                    ErrorCode.QUOTA_EXCEEDED, "max-sessions is 0 here. Nothing was run. Pass persistent: false.");
        }
        boolean full = ofAccount >= perAccount;
        if (full || (caller.user().isPresent() && own >= Shares.of(perAccount - (ofAccount - own)))) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    (full
                                    ? "The account has " + ofAccount + " open sessions, which is the limit"
                                    : "The user has " + own + " open sessions, which is their share")
                            + " of max-sessions. Nothing was run. End one with %close, use one of them, pass"
                            + " persistent: false, or try again later.");
        }
    }
}
