package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.Map;

/** What every process of a sandbox can be given as variables. */
final class Environment {
    private Environment() {}

    static void check(Map<String, String> variables) {
        variables.forEach((name, value) -> {
            if (name.isEmpty() || name.contains("=") || (name + value).contains("\0")) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The variable " + Text.quote(name) + " cannot be set: a name is not empty and has no =, and"
                                + " neither it nor its value has a NUL.");
            }
        });
    }
}
