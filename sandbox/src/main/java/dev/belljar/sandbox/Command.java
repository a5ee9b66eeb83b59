package dev.belljar.sandbox;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A process to start in a sandbox.
 *
 * @param arguments the first is a path, or is looked for on the PATH
 * @param environment is added to the sandbox's own
 * @param terminal its size, if the process is to have one. All of its output is then stdout
 * @param folder where it begins; by default, in the working directory
 * @param helper whether the arguments are for a lasting sandbox's runtime, and name no program. Only a helper starts in
 *     a frozen sandbox, and nothing keeps the others stopped until it has ended
 */
public record Command(
        List<String> arguments,
        Map<String, String> environment,
        @Nullable Terminal terminal,
        @Nullable String folder,
        boolean helper) {
    public record Terminal(int rows, int columns) {
        public Terminal {
            if (rows < 1 || columns < 1 || rows > Short.MAX_VALUE || columns > Short.MAX_VALUE) {
                throw new IllegalArgumentException("A terminal has 1 to 32,767 rows and columns");
            }
        }
    }

    public Command {
        if (arguments.isEmpty()) {
            throw new IllegalArgumentException("A command must name a program");
        }
        arguments = List.copyOf(arguments);
        environment = Map.copyOf(environment);
    }

    public Command(List<String> arguments, Map<String, String> environment, @Nullable Terminal terminal) {
        this(arguments, environment, terminal, null, false);
    }

    public static Command of(String... arguments) {
        return new Command(List.of(arguments), Map.of(), null);
    }

    public Command on(Terminal size) {
        return new Command(arguments, environment, size, folder, helper);
    }
}
