package dev.belljar.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Optional;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.Parser;
import org.jline.reader.Reference;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.terminal.TerminalBuilder;

/** Statements from a terminal, with line editing and a history. */
final class TerminalInput implements ReplInput {
    private static final int HISTORY_ENTRIES = 1000;
    private static final String INDENT = "indent";

    private final org.jline.terminal.Terminal terminal;
    private final LineReader reader;

    TerminalInput(Path history) throws IOException {
        makePrivate(history);
        terminal = TerminalBuilder.builder().system(true).encoding(UTF_8).build();
        var words = new DefaultParser().quoteChars(new char[0]).escapeChars(new char[0]);
        reader = LineReaderBuilder.builder()
                .terminal(terminal)
                .parser(new Parser() {
                    @Override
                    public ParsedLine parse(String code, int cursor, ParseContext context) {
                        if (context == ParseContext.ACCEPT_LINE && !new PythonSource(code).isFinished()) {
                            throw new EOFError(-1, -1, "unfinished");
                        }
                        return words.parse(code, cursor, context);
                    }

                    @Override
                    public boolean isEscapeChar(char sign) {
                        return false;
                    }
                })
                // Else "!=" and backslashes would be taken as a shell takes them.
                .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                .option(LineReader.Option.HISTORY_REDUCE_BLANKS, false)
                .variable(LineReader.SECONDARY_PROMPT_PATTERN, "... ")
                .variable(LineReader.HISTORY_FILE, history)
                .variable(LineReader.HISTORY_SIZE, HISTORY_ENTRIES)
                .variable(LineReader.HISTORY_FILE_SIZE, HISTORY_ENTRIES)
                .build();
        reader.getWidgets().put(INDENT, () -> {
            reader.getBuffer().write("    ");
            return true;
        });
        Objects.requireNonNull(reader.getKeyMaps().get(LineReader.MAIN)).bind(new Reference(INDENT), "\t");
    }

    @Override
    public Optional<String> next() {
        try {
            return Optional.of(reader.readLine(">>> "));
        } catch (UserInterruptException e) {
            return Optional.of("");
        } catch (EndOfFileException e) {
            return Optional.empty();
        }
    }

    @Override
    public void onInterrupt(Runnable action) {
        terminal.handle(org.jline.terminal.Terminal.Signal.INT, _ -> action.run());
    }

    @Override
    public void close() throws IOException {
        try (terminal) {
            reader.getHistory().save();
        }
    }

    private static void makePrivate(Path file) throws IOException {
        try {
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        } catch (FileAlreadyExistsException e) {
            return;
        }
    }
}
