package dev.belljar.cli.receipts;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.attest.verify.FolderCheck;
import dev.belljar.attest.verify.Format;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.attest.verify.ResultCheck;
import dev.belljar.attest.verify.SavedResult;
import dev.belljar.attest.verify.Statement;
import dev.belljar.cli.common.Diagnostics;
import dev.belljar.cli.common.Script;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "verify",
        description = {
            "Checks a saved result against its receipt, offline. It runs nothing.",
            "Exits with 0 if a key of --key signed it and all agrees; else names what differs, and exits with 1."
        })
public final class VerifyCommand extends OfflineCheck {
    /** The most that --max-code can be set to. */
    private static final ByteSize MAX_CODE = ByteSize.mebibytes(16);

    @Parameters(
            paramLabel = "RESULT",
            description = "The result as JSON, from HTTP, MCP or the command line; - for stdin.")
    private Path resultFile = STDIN;

    @Option(names = "--code", paramLabel = "FILE", description = "The code or command that must have been run.")
    private @Nullable Path code;

    @Option(names = "--stdin", paramLabel = "FILE", description = "What must have been its standard input.")
    private @Nullable Path stdin;

    @Option(names = "--nonce", paramLabel = "TEXT", description = "The nonce that the call must have carried.")
    private @Nullable String nonce;

    @Option(names = "--account", paramLabel = "NAME", description = "The account that must have made the call.")
    private @Nullable String account;

    @Option(names = "--inputs", paramLabel = "DIR", description = "A folder that must have each file that went in.")
    private @Nullable Path inputs;

    @Option(
            names = "--files",
            paramLabel = "DIR",
            description = "A folder that must have each file as the run wrote it, and none that it deleted.")
    private @Nullable Path files;

    @Override
    List<String> check(KeySet keys) throws Rejection {
        var result = read(resultFile, SavedResult::read);
        var check = ResultCheck.open(result, keys);
        if (result.fields().path("abridged").booleanValue()) {
            Diagnostics.say("This record of a run is abridged. Only the whole result can agree with the receipt.");
        }
        var statement = check.statement();
        check.compare(this::fault);
        if (code != null) {
            compareCode(code, statement.field("code_sha256").asText());
        }
        if (stdin != null) {
            compare(
                    "stdin",
                    read(stdin, Format::sha256),
                    statement.field("stdin_sha256").textValue());
        }
        if (nonce != null) {
            compare("nonce", nonce, statement.field("nonce").textValue());
        }
        if (account != null) {
            compare("account", account, statement.link().account());
        }
        var folders = new FolderCheck(statement, this::fault);
        if (inputs != null) {
            folders.inputsAreIn(folder(inputs));
        }
        if (files != null) {
            folders.changesAreIn(folder(files));
        }
        return verdict(check);
    }

    private void compare(String name, String given, @Nullable String signed) {
        if (!given.equals(signed)) {
            fault(name + " differs: --" + name + " gives " + Text.quote(given) + ", and the receipt has "
                    + (signed == null ? "none" : Text.quote(signed)) + ".");
        }
    }

    private void compareCode(Path file, String signed) throws Rejection {
        byte[] bytes = read(file, in -> in.readNBytes((int) MAX_CODE.bytes() + 1));
        String actual = Format.sha256(bytes);
        if (actual.equals(signed)
                || asRunSendsIt(file).filter(text -> hashes(text, signed)).isPresent()) {
            return;
        }
        String text = new String(bytes, UTF_8);
        String plain = text.replaceFirst("^\uFEFF", "").replace("\r\n", "\n");
        boolean nearly = Stream.of(plain, plain.replaceFirst("\n\\z", ""), plain + "\n", plain.replace("\n", "\r\n"))
                .anyMatch(variant -> hashes(variant, signed));
        fault("code differs: the SHA-256 of " + file + " is " + actual + ", and the receipt has " + signed + "."
                + (nearly ? " Only line ends, a last line break or a byte-order mark set them apart." : ""));
    }

    /** `belljar run FILE` decodes UTF-16 and marks an .mjs file as a module, and its receipt is of what it then sent. */
    private static Optional<String> asRunSendsIt(Path file) {
        try {
            return Optional.of(file)
                    .filter(path -> !path.equals(STDIN) && Files.isRegularFile(path))
                    .map(path -> Script.read(path, Optional.of("any"), MAX_CODE).code());
        } catch (BelljarException notText) {
            return Optional.empty();
        }
    }

    private static boolean hashes(String text, String sha256) {
        return Format.sha256(text.getBytes(UTF_8)).equals(sha256);
    }

    private static Path folder(Path path) throws Rejection {
        if (!Files.isDirectory(path)) {
            throw new Rejection(path + " is not a folder.");
        }
        return path;
    }

    private List<String> verdict(ResultCheck check) {
        var statement = check.statement();
        var lines = new ArrayList<String>();
        lines.add(
                "Verified: " + statement.runId() + ", index " + statement.link().index() + " of the account "
                        + statement.link().account() + ", signed by " + statement.keyId() + ".");
        lines.add("It ran " + statement.field("language").asText() + " on "
                + statement.field("image").asText()
                + " at " + statement.field("started_at").asText() + ", and ended by "
                + statement.field("ended_by").asText() + " with exit code " + statement.field("exit_code") + ".");
        var unasked = unasked(statement);
        if (!unasked.isEmpty()) {
            lines.add("In the receipt, but not checked without its option: " + String.join(", ", unasked) + ".");
        }
        if (!check.uncovered().isEmpty()) {
            lines.add("Not covered by the receipt, so not to be trusted: "
                    + check.uncovered().stream().map(Text::quote).collect(Collectors.joining(", ")) + ".");
        }
        return lines;
    }

    /** What shaped the run, and nobody has held against anything. */
    private List<String> unasked(Statement statement) {
        var options = new ArrayList<String>();
        if (code == null) {
            options.add("--code");
        }
        if (stdin == null && !hashes("", statement.field("stdin_sha256").asText())) {
            options.add("--stdin");
        }
        if (nonce == null && statement.field("nonce").isTextual()) {
            options.add("--nonce");
        }
        if (inputs == null && statement.hasInputs()) {
            options.add("--inputs");
        }
        return options;
    }
}
