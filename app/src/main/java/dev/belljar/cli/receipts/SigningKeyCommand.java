package dev.belljar.cli.receipts;

import dev.belljar.Belljar;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ExistingDataCommand;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import picocli.CommandLine.Command;

@Command(
        name = "signing-key",
        description = "Manages the key that signs receipts.",
        subcommands = {SigningKeyCommand.Jwks.class, SigningKeyCommand.Rotate.class})
public final class SigningKeyCommand {
    @Command(
            name = "jwks",
            description =
                    "Prints every public key, as /.well-known/jwks.json does. Makes the key if there is none yet.")
    static final class Jwks extends EngineCommand {
        @Override
        public int run(Belljar belljar, Settings settings) {
            var receipts = belljar.receipts();
            try {
                // Without the server's --signing-key, this would make and publish a key that nobody meant to have.
                if (receipts.hasSuppliedKey() || !receipts.newestKeyWasSupplied()) {
                    receipts.prepareKey();
                }
            } catch (BelljarException e) {
                if (receipts.jwks().path("keys").isEmpty()) {
                    throw e;
                }
                Diagnostics.warn(e.getMessage() + " These are the keys that were published before.");
            }
            System.out.println(receipts.jwks().toPrettyString());
            if (System.out.checkError()) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, "The keys could not be written to stdout.");
            }
            return 0;
        }
    }

    @Command(
            name = "rotate",
            description = {
                "Replaces the private key with a new one, and prints its id. Old receipts stay valid.",
                "A running server uses it from its next receipt. With --signing-key, replace that file yourself."
            })
    static final class Rotate extends ExistingDataCommand {
        @Override
        public int run(Belljar belljar, Settings settings) {
            boolean wasSupplied = belljar.receipts().newestKeyWasSupplied();
            System.out.println(belljar.receipts().rotate());
            Diagnostics.say("Verifiers need the keys anew for later receipts; `belljar signing-key jwks` prints them.");
            if (wasSupplied) {
                Diagnostics.say(
                        "The key before this one was given with --signing-key. A server that still has that setting"
                                + " goes on signing with that file.");
            }
            return 0;
        }
    }
}
