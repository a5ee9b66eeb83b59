package dev.belljar.sandbox;

import java.util.List;

/**
 * The processes that were still running half a second after a program's main process had ended. The code chose the words.
 *
 * @param commands those of the first few
 * @param files the first few in the working directory that they had open for writing
 */
public record Leftovers(int count, List<String> commands, List<String> files) {
    public static final Leftovers NONE = new Leftovers(0, List.of(), List.of());

    private static final int MOST_NAMED = 20;

    public static Leftovers of(List<String> commands) {
        return new Leftovers(
                commands.size(), commands.stream().limit(MOST_NAMED).toList(), List.of());
    }

    public Leftovers {
        commands = List.copyOf(commands);
        files = List.copyOf(files);
    }
}
