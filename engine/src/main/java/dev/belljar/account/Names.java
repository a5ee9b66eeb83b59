package dev.belljar.account;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.regex.Pattern;

/** What accounts, their users and their keys may be called. Names are compared exactly, letter case included. */
public final class Names {
    private static final Pattern ACCOUNT = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._@+-]{0,63}");

    /** Wide enough for any identity provider's ids. Beyond ASCII, clients disagree on how a header is encoded. */
    private static final Pattern USER = Pattern.compile("[ -~]{1,256}");

    private static final Pattern LABEL = Pattern.compile("[^\\p{Cc}\\p{Cs}]{0,200}");

    private Names() {}

    public static String account(String name) {
        return checked(
                name,
                ACCOUNT,
                "An account's name has 1 to 64 ASCII letters, digits and the signs . _ @ + -, and begins with a letter"
                        + " or digit.");
    }

    public static String user(String id) {
        return checked(
                id, USER, "Belljar-User must be 1 to 256 printable ASCII characters. Percent-encode any others.");
    }

    static String label(String label) {
        return checked(label, LABEL, "A key's label has at most 200 characters, and no control characters.");
    }

    private static String checked(String name, Pattern form, String rule) {
        if (!form.matcher(name).matches()) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, rule);
        }
        return name;
    }
}
