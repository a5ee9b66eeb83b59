package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Map;

/** Two names for a sandbox's one identity. They differ in their home alone. */
public enum User {
    USER("/home/user"),
    ROOT("/root");

    private final String home;

    User(String home) {
        this.home = home;
    }

    /** The empty name is the usual user's. */
    public static User named(String name) {
        return switch (name) {
            case "", "user" -> USER;
            case "root" -> ROOT;
            default ->
                throw new BelljarException(
                        ErrorCode.UNAUTHORIZED,
                        "invalid username: " + Text.quote(name) + ". A sandbox has the users user and root.");
        };
    }

    /** The absolute path, by its text alone. A relative one begins at this user's home. */
    public String resolve(String path) {
        String whole = path.equals("~") || path.startsWith("~/") ? home + path.substring(1) : path;
        var names = new ArrayDeque<String>();
        for (String name : (whole.startsWith("/") ? whole : home + "/" + whole).split("/", -1)) {
            if (name.equals("..")) {
                names.pollLast();
            } else if (!name.isEmpty() && !name.equals(".")) {
                names.add(name);
            }
        }
        return "/" + String.join("/", names);
    }

    Map<String, String> environment() {
        String name = name().toLowerCase(Locale.ROOT);
        return Map.of("HOME", home, "USER", name, "LOGNAME", name, "SHELL", "/bin/bash");
    }
}
