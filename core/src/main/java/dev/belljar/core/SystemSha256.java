package dev.belljar.core;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;

/**
 * SHA-256 by the system's library: OpenSSL on Linux, CommonCrypto on macOS. The JDK's own uses the processor's hash
 * instructions only under the optimising compiler, which the launcher turns off; see docs/performance.md.
 */
final class SystemSha256 extends MessageDigest {
    private record Library(String file, String prefix) {}

    private record Functions(MethodHandle init, MethodHandle update, MethodHandle finish) {}

    private static final List<Library> LIBRARIES = List.of(
            new Library("libcrypto.so.3", ""),
            new Library("libcrypto.so.1.1", ""),
            new Library("/usr/lib/libSystem.B.dylib", "CC_"));
    private static final Optional<Functions> FUNCTIONS =
            LIBRARIES.stream().flatMap(each -> link(each).stream()).findFirst();

    /** The libraries' headers fix the state at 112 and 104 bytes, with no pointer, so it can lie in the heap. */
    private static final int STATE_BYTES = 128;

    private static final int DIGEST_BYTES = 32;
    /** The garbage collector waits for each call. */
    private static final int MAX_STEP = 1 << 18;

    private final Functions functions;
    private final MemorySegment state = MemorySegment.ofArray(new long[STATE_BYTES / Long.BYTES]);

    private SystemSha256(Functions functions) {
        super("SHA-256");
        this.functions = functions;
        call(functions.init(), state, MemorySegment.NULL, 0);
    }

    /** Empty where the system has no such library. */
    static Optional<MessageDigest> start() {
        return FUNCTIONS.map(SystemSha256::new);
    }

    @Override
    protected void engineUpdate(byte input) {
        engineUpdate(new byte[] {input}, 0, 1);
    }

    @Override
    protected void engineUpdate(byte[] input, int offset, int length) {
        var bytes = MemorySegment.ofArray(input).asSlice(offset, length);
        for (long done = 0; done < length; done += MAX_STEP) {
            call(functions.update(), state, bytes.asSlice(done), Math.min(MAX_STEP, length - done));
        }
    }

    @Override
    protected byte[] engineDigest() {
        byte[] digest = new byte[DIGEST_BYTES];
        call(functions.finish(), MemorySegment.ofArray(digest), state, 0);
        engineReset();
        return digest;
    }

    @Override
    protected int engineGetDigestLength() {
        return DIGEST_BYTES;
    }

    @Override
    protected void engineReset() {
        call(functions.init(), state, MemorySegment.NULL, 0);
    }

    private static void call(MethodHandle function, MemorySegment first, MemorySegment second, long length) {
        try {
            function.invokeExact(first, second, length);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException("a C function throws nothing", e);
        }
    }

    @SuppressWarnings("restricted")
    private static Optional<Functions> link(Library library) {
        // One shape for all three, since each new shape delays a start. A C function ignores surplus registers.
        var shape = FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG);
        try {
            var symbols = SymbolLookup.libraryLookup(library.file(), Arena.global());
            var any = Linker.nativeLinker().downcallHandle(shape, Linker.Option.critical(true));
            return Optional.of(new Functions(
                    any.bindTo(symbols.findOrThrow(library.prefix() + "SHA256_Init")),
                    any.bindTo(symbols.findOrThrow(library.prefix() + "SHA256_Update")),
                    any.bindTo(symbols.findOrThrow(library.prefix() + "SHA256_Final"))));
        } catch (RuntimeException absentOrNotAllowed) {
            return Optional.empty();
        }
    }
}
