package dev.belljar.core;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.nio.file.attribute.PosixFilePermission;
import java.util.EnumSet;
import java.util.Set;

/** The nine permission bits of a file or folder. Set-uid, set-gid and sticky are never among them. */
public record Mode(@JsonValue int bits) {
    /** What a new file gets under a sandbox's umask. */
    public static final Mode FILE = new Mode(0644);

    /** The same for a program. */
    public static final Mode EXECUTABLE = new Mode(0755);

    /** The same for a folder. */
    public static final Mode FOLDER = new Mode(0755);

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Mode {
        bits &= 0777;
    }

    public static Mode of(Set<PosixFilePermission> permissions) {
        int bits = 0;
        for (var permission : permissions) {
            bits |= bit(permission);
        }
        return new Mode(bits);
    }

    public Set<PosixFilePermission> permissions() {
        var permissions = EnumSet.allOf(PosixFilePermission.class);
        permissions.removeIf(permission -> (bits & bit(permission)) == 0);
        return permissions;
    }

    public boolean isExecutable() {
        return (bits & 0100) != 0;
    }

    /** Executable by its owner, and by whoever may read it. */
    public Mode asExecutable() {
        return isExecutable() ? this : new Mode(bits | 0100 | ((bits & 044) >> 2));
    }

    /** Whether it is what something new gets in a sandbox, so that the code need not have chosen it. */
    public boolean isDefault() {
        return equals(FILE) || equals(EXECUTABLE);
    }

    /** Only what both allow. */
    public Mode and(Mode other) {
        return new Mode(bits & other.bits);
    }

    @Override
    public String toString() {
        return Integer.toOctalString(bits);
    }

    private static int bit(PosixFilePermission permission) {
        return switch (permission) {
            case OWNER_READ -> 0400;
            case OWNER_WRITE -> 0200;
            case OWNER_EXECUTE -> 0100;
            case GROUP_READ -> 040;
            case GROUP_WRITE -> 020;
            case GROUP_EXECUTE -> 010;
            case OTHERS_READ -> 04;
            case OTHERS_WRITE -> 02;
            case OTHERS_EXECUTE -> 01;
        };
    }
}
