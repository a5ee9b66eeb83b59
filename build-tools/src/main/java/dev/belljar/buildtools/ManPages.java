package dev.belljar.buildtools;

import static java.util.stream.Collectors.joining;

import dev.belljar.buildtools.CommandHelp.Argument;
import dev.belljar.core.Version;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;

/** The man page of each command, in roff. */
record ManPages(LocalDate date) {
    private static final String GENERAL = """
            .SH ENVIRONMENT
            .TP
            .B BELLJAR_*
            A setting, such as BELLJAR_MAX_OUTPUT for \\-\\-max\\-output.
            .TP
            .B JAVA_OPTS
            Options for the JVM, separated by spaces.
            .SH FILES
            .TP
            .I ~/.config/belljar/config.toml
            The settings file, unless XDG_CONFIG_HOME or \\-\\-config names another place.
            .TP
            .I ~/.local/share/belljar
            The data, unless XDG_DATA_HOME or \\-\\-data names another place.
            .SH EXIT STATUS
            125 when Belljar itself fails or refuses.
            .B belljar run
            exits with the program's code, or 124 on a timeout.
            .SH SEE ALSO
            The manual is in share/doc/belljar, under the folder of the release or under /usr.
            """;

    static String name(CommandHelp command) {
        return command.name().replace(' ', '-');
    }

    String page(CommandHelp command) {
        var page = new StringBuilder(".TH \"%s\" 1 %s \"Belljar %s\" \"Belljar manual\"\n.nh\n.ad l\n"
                .formatted(escape(name(command).toUpperCase(Locale.ROOT)), date, Version.CURRENT));
        page.append(".SH NAME\n").append(escape(name(command)) + " \\- " + escape(command.summary()) + "\n");
        page.append(".SH SYNOPSIS\n").append(synopsis(command));
        page.append(".SH DESCRIPTION\n");
        command.description().forEach(line -> page.append(text(line)));
        if (!command.subcommands().isEmpty()) {
            page.append(".SH COMMANDS\n");
            for (var each : command.subcommands()) {
                page.append(".TP\n.BR " + escape(name(each)) + " (1)\n" + text(each.summary() + "."));
            }
        }
        page.append(section("ARGUMENTS", command.parameters())).append(section("OPTIONS", command.options()));
        if (command.name().contains(" ")) {
            page.append(".SH SEE ALSO\n.BR belljar (1)")
                    .append(command.takesSettings() ? ",\nfor the settings that this command takes too.\n" : "\n");
        } else {
            page.append(".SH SETTINGS\n")
                    .append("Each is a flag after the command, a variable, or a key in the settings file,\n")
                    .append("in that order of precedence.\n")
                    .append(entries(CommandHelp.settings()))
                    .append(GENERAL);
        }
        return page.toString();
    }

    private static String synopsis(CommandHelp command) {
        return ".B " + escape(command.name()) + "\n"
                + text((command.subcommands().isEmpty() ? "" : "COMMAND ") + "[OPTION...]"
                        + (command.takesSettings() ? " [SETTING...]" : "")
                        + command.parameters().stream()
                                .map(parameter -> " " + parameter.label())
                                .collect(joining()));
    }

    private static String section(String heading, List<Argument> arguments) {
        return arguments.isEmpty() ? "" : ".SH " + heading + "\n" + entries(arguments);
    }

    private static String entries(List<Argument> arguments) {
        var entries = new StringBuilder();
        for (var argument : arguments) {
            String names = argument.names().stream()
                    .map(name -> "\\fB" + escape(name) + "\\fR")
                    .collect(joining(", "));
            String label = argument.label().isEmpty() ? "" : " \\fI" + escape(argument.label()) + "\\fR";
            entries.append(".TP\n" + (names + label).strip() + "\n" + text(argument.description()));
        }
        return entries.toString();
    }

    /** A line that began with a full stop would be a request. */
    private static String text(String line) {
        return line.isBlank() ? "" : (line.startsWith(".") ? "\\&" : "") + escape(line) + "\n";
    }

    private static String escape(String text) {
        return text.replace("\\", "\\e")
                .replace("-", "\\-")
                .replace("'", "\\(aq")
                .replaceAll("`([^`]+)`", "\\\\fB$1\\\\fR");
    }
}
