package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Language;
import java.io.IOException;

/** The ways in which a valid call ends without a result. */
final class Refusals {
    private Refusals() {}

    static BelljarException noRoom(IOException cause) {
        return new BelljarException(
                ErrorCode.TOO_LARGE,
                "The project's files do not fit in the sandbox: " + cause.getMessage()
                        + ". Nothing was run. Name fewer in input_files.",
                cause);
    }

    static BelljarException closed() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "Belljar is stopping. Try again when it is back.");
    }

    static BelljarException starting() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "The back end is still starting. Try again shortly.");
    }

    static BelljarException evicted() {
        return new BelljarException(
                ErrorCode.BUSY,
                "The call was stopped, since the server's --total-memory ran short and its account or user had the most"
                        + " of it. No file was changed. Try again with less at once, or close sessions that are not needed.");
    }

    static BelljarException starved() {
        return new BelljarException(
                ErrorCode.BUSY,
                "The server's --total-memory ran out during the call, which was within its own limit. No file was"
                        + " changed. Try again shortly.");
    }

    static BelljarException noSandbox(IOException cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "No sandbox could be started, so the code did not run. Try again; `belljar doctor` checks the machine."
                        + " Cause: " + cause.getMessage(),
                cause);
    }

    static BelljarException notToBeRepeated(BelljarException cause) {
        return new BelljarException(
                ErrorCode.CONFLICT,
                "The code had begun, and may have acted on the hosts of --egress. Check that before you repeat the call. "
                        + cause.getMessage(),
                cause);
    }

    static BelljarException sandboxDied(IOException cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "The sandbox failed during the run, so there is no result. Try again. Cause: " + cause.getMessage(),
                cause);
    }

    static NotConfiguredException noInterpreter(Backend backend, Language language) {
        String name = language.wireName() + (language == Language.NODE ? " 16 or later" : "");
        String remedy = !backend.image().equals("host")
                ? "Name an image that has it with --image."
                : language == Language.NODE
                        ? "Run `belljar setup`, whose toolbox has it. Or install Node.js, or name one with --node."
                        : "Install " + name + " with the system's package manager.";
        return new NotConfiguredException(
                Reason.INTERPRETER_MISSING, "The image " + backend.image() + " has no " + name + ".", remedy);
    }
}
