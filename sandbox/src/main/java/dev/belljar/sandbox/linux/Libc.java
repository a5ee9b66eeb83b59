package dev.belljar.sandbox.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Calls into the C library. On x86-64 and arm64 Linux, integers and pointers travel in the same six registers whatever
 * a function declares, so one linked shape serves them all; linking a shape for each would slow every start.
 */
@SuppressWarnings("restricted")
final class Libc {
    private static final int EINTR = 4;
    static final int EBUSY = 16;
    static final int EINVAL = 22;

    /** A call that set errno. */
    static final class Failure extends IOException {
        private static final long serialVersionUID = 1;

        final int number;

        Failure(String function, int number) {
            super(function + ": " + describe(number));
            this.number = number;
        }
    }

    private static final int REGISTERS = 6;
    private static final Linker LINKER = Linker.nativeLinker();
    private static final Map<String, MemorySegment> ADDRESSES = new ConcurrentHashMap<>();
    private static final MethodHandle CALL = LINKER.downcallHandle(
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Linker.Option.firstVariadicArg(1),
            Linker.Option.captureCallState("errno"));

    private Libc() {}

    /** For a function that fails with -1 and errno, and whose result fits an int. An interrupted call is repeated. */
    static int call(String function, long... arguments) throws Failure {
        try (var arena = Arena.ofConfined()) {
            // On Linux errno is all of the captured state.
            var errno = arena.allocate(Linker.Option.captureStateLayout());
            while (true) {
                int result = (int) invoke(function, errno, arguments);
                if (result != -1) {
                    return result;
                }
                if (errno.get(JAVA_INT, 0) != EINTR) {
                    throw new Failure(function, errno.get(JAVA_INT, 0));
                }
            }
        }
    }

    /** For a function that cannot fail, or whose failure does not matter. */
    static long raw(String function, long... arguments) {
        try (var arena = Arena.ofConfined()) {
            return invoke(function, arena.allocate(Linker.Option.captureStateLayout()), arguments);
        }
    }

    /** For a function that returns its error number, as the posix_spawn family does. */
    static void expectZero(String function, long... arguments) throws Failure {
        int error = (int) raw(function, arguments);
        if (error != 0) {
            throw new Failure(function, error);
        }
    }

    private static long invoke(String function, MemorySegment errno, long[] arguments) {
        var address = ADDRESSES.computeIfAbsent(function, LINKER.defaultLookup()::findOrThrow);
        long[] all = Arrays.copyOf(arguments, REGISTERS);
        try {
            return (long) CALL.invokeExact(address, errno, all[0], all[1], all[2], all[3], all[4], all[5]);
        } catch (Throwable e) {
            throw new IllegalStateException("Calling " + function + " failed", e);
        }
    }

    static boolean has(String function) {
        return LINKER.defaultLookup().find(function).isPresent();
    }

    /** The words that the JDK too puts in its exceptions. */
    static String describe(int number) {
        return MemorySegment.ofAddress(raw("strerror", number))
                .reinterpret(1024)
                .getString(0);
    }
}
