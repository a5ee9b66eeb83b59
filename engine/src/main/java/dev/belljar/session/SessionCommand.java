package dev.belljar.session;

import dev.belljar.core.Text;
import dev.belljar.sandbox.Cell;
import java.util.List;
import java.util.Locale;

/** What a call's code asks for. No Python statement begins with a per cent sign. */
sealed interface SessionCommand {
    String HELP = """
        Commands, each sent alone:
          %vars           the variables, with their types and values
          %clear, %reset  drops the variables, and keeps the history
          %history [N]    the last N calls (default 10; 50 are kept)
          %modules        the modules that can be imported
          %undo           returns the variables to just before the last call, and leaves files alone
          %close          ends the session
          %help           this list
        Full mode also has IPython's magics and !commands, where the image has IPython.""";

    /** The interpreter answers it. */
    record Inside(Cell.Action action) implements SessionCommand {}

    record Undo() implements SessionCommand {}

    record ShowHistory(int count) implements SessionCommand {}

    record Help() implements SessionCommand {}

    record Close() implements SessionCommand {}

    /** One of IPython's, or a slip. */
    record Magic(String name) implements SessionCommand {}

    record Mistake(String message) implements SessionCommand {}

    static SessionCommand in(String code) {
        String text = code.strip();
        if (!text.startsWith("%")) {
            return new Inside(Cell.Action.RUN);
        }
        var words = List.of(text.split("\\s+", 2));
        String name = words.getFirst().toLowerCase(Locale.ROOT);
        SessionCommand command = switch (name) {
            case "%vars" -> new Inside(Cell.Action.VARS);
            case "%clear", "%reset" -> new Inside(Cell.Action.CLEAR);
            case "%modules" -> new Inside(Cell.Action.MODULES);
            case "%undo" -> new Undo();
            case "%history" -> new ShowHistory(CallHistory.USUALLY_SHOWN);
            case "%help" -> new Help();
            case "%close" -> new Close();
            default -> new Magic(name);
        };
        if (words.size() == 1 || command instanceof Magic || text.equals("%reset -f")) {
            return command;
        }
        if (command instanceof ShowHistory) {
            return words.getLast().matches("0*[1-9]\\d{0,8}")
                    ? new ShowHistory(Integer.parseInt(words.getLast()))
                    : new Mistake("%history takes a whole number from 1, not " + Text.quote(words.getLast()) + ".");
        }
        return new Mistake(name + " must be sent alone. Nothing was run.");
    }
}
