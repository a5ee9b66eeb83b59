package dev.belljar.workspace;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import com.sun.security.auth.module.UnixSystem;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.function.Executable;

/** Root may read and write anything, so tests of permissions give that up, on their own thread and for files only. */
public final class OrdinaryUser {
    static final boolean IS_ROOT = new UnixSystem().getUid() == 0;
    public static final int UID = IS_ROOT ? 54321 : (int) new UnixSystem().getUid();

    private OrdinaryUser() {}

    public static void run(Executable work, Path... owned) throws Throwable {
        for (var folder : owned) {
            Files.setAttribute(folder, "unix:uid", UID);
        }
        int before = setFileSystemUid(UID);
        try {
            work.execute();
        } finally {
            setFileSystemUid(before);
        }
    }

    @SuppressWarnings("restricted")
    private static int setFileSystemUid(int uid) throws Throwable {
        var linker = Linker.nativeLinker();
        return (int) linker.downcallHandle(
                        linker.defaultLookup().findOrThrow("setfsuid"), FunctionDescriptor.of(JAVA_INT, JAVA_INT))
                .invokeExact(uid);
    }
}
