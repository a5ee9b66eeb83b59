package dev.belljar.buildtools;

import static java.util.stream.Collectors.joining;

import dev.belljar.buildtools.CommandHelp.Argument;
import java.util.List;
import java.util.stream.Stream;

/** Completion scripts for the shells. Each lists the settings once, and none starts Belljar, which would take too long. */
record Completions(CommandHelp belljar) {
    String bash() {
        var commands = belljar.all()
                .map(command -> "    %s) words=%s flags=%s%s ;;\n"
                        .formatted(
                                quote(command.name()),
                                quote(String.join(" ", words(command))),
                                quote(bashFlags(command.options())),
                                command.takesSettings() ? "$settings" : ""))
                .collect(joining());
        return """
                # bash completion for belljar
                _belljar() {
                  local command=belljar word words flags flag settings=%s
                  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
                  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
                    case "$command $word" in
                      %s) command+=" $word" ;;
                    esac
                  done
                  case $command in
                %s  esac
                  if [[ $current == = ]]; then
                    current=
                  elif [[ $previous == = ]]; then
                    previous=${COMP_WORDS[COMP_CWORD - 2]}
                  fi
                  # A flag that takes a value is written FLAG=CHOICE,CHOICE. With no match, bash offers files.
                  [[ $current != -* ]] || words=
                  for flag in $flags; do
                    if [[ $flag == "$previous"=* ]]; then
                      words=${flag#*=} && words=${words//,/ }
                      break
                    fi
                    [[ $current != -* ]] || words+=" ${flag%%%%=*}"
                  done
                  COMPREPLY=()
                  for word in $words; do
                    [[ $word != "$current"* ]] || COMPREPLY+=("$word")
                  done
                }
                complete -o default -F _belljar belljar
                """.formatted(
                        quote(bashFlags(CommandHelp.settings())),
                        belljar.all().skip(1).map(each -> quote(each.name())).collect(joining(" | ")),
                        commands);
    }

    private static List<String> words(CommandHelp command) {
        return Stream.concat(
                        command.subcommands().stream().map(CommandHelp::word),
                        command.parameters().stream().flatMap(parameter -> parameter.choices().stream()))
                .toList();
    }

    private static String bashFlags(List<Argument> options) {
        return options.stream()
                .flatMap(option -> option.names().stream()
                        .map(name -> option.label().isEmpty() ? name : name + "=" + String.join(",", option.choices())))
                .collect(joining(" ", "", " "));
    }

    String zsh() {
        var script = new StringBuilder("#compdef belljar\n\nlocal -a settings=(\n")
                .append(zshFlags(CommandHelp.settings()).collect(joining("\n  ", "  ", "\n)\n")));
        belljar.all().forEach(command -> {
            script.append("\n" + zshFunction(command) + "() {\n");
            if (!command.subcommands().isEmpty()) {
                script.append("  case $CURRENT:$words[2] in\n    2:*) ;;\n");
                for (var each : command.subcommands()) {
                    script.append("    *:%s) shift words; ((CURRENT--)); %s; return ;;\n"
                            .formatted(each.word(), zshFunction(each)));
                }
                script.append("  esac\n  local -a subcommands=(")
                        .append(command.subcommands().stream()
                                .map(each -> quote(each.word() + ":" + each.summary()))
                                .collect(joining("\n    ", "\n    ", "\n  )\n")));
            }
            String rest = command.subcommands().isEmpty()
                    ? "*:argument:" + zshAction(words(command), false)
                    : "1:command: _describe command subcommands";
            script.append("  _arguments " + (command.takesSettings() ? "$settings " : "") + quote(rest))
                    .append(zshFlags(command.options()).collect(joining(" \\\n    ", " \\\n    ", "\n}\n")));
        });
        return script + "\n" + zshFunction(belljar) + "\n";
    }

    private static String zshFunction(CommandHelp command) {
        return "__" + command.name().replace(' ', '_');
    }

    private static Stream<String> zshFlags(List<Argument> options) {
        return options.stream()
                .flatMap(option -> option.names().stream().map(name -> {
                    String help = "[" + escapeForZsh(CommandHelp.firstSentence(option.description())) + "]";
                    if (option.label().isEmpty()) {
                        return quote(name + help);
                    }
                    return quote("*" + name + (name.startsWith("--") ? "=" : "+") + help + ":"
                            + escapeForZsh(option.label()) + ":" + zshAction(option.choices(), option.isFolder()));
                }));
    }

    private static String zshAction(List<String> choices, boolean folder) {
        if (choices.isEmpty()) {
            return folder ? "_files -/" : "_files";
        }
        return "(" + String.join(" ", choices) + ")";
    }

    private static String escapeForZsh(String text) {
        return text.replaceAll("[\\[\\]:\\\\]", "\\\\$0");
    }

    String fish() {
        var script = new StringBuilder(
                """
                # fish completion for belljar
                function __belljar_in
                    set -l typed belljar
                    for word in (commandline -opc)[2..-1]
                        contains -- "$typed $word" %s; and set typed "$typed $word"
                    end
                    contains -- $typed $argv
                end
                function __belljar_takes_settings
                    __belljar_in %s
                end
                """.formatted(names(belljar.all()), names(belljar.all().filter(CommandHelp::takesSettings))));
        CommandHelp.settings().forEach(setting -> script.append(fishFlag("__belljar_takes_settings", setting)));
        belljar.all().forEach(command -> {
            String here = "\"__belljar_in " + quote(command.name()) + "\"";
            for (var each : command.subcommands()) {
                script.append("complete -c belljar -n %s -f -a %s -d %s\n"
                        .formatted(here, each.word(), fishQuote(each.summary())));
            }
            if (command.subcommands().isEmpty() && !words(command).isEmpty()) {
                script.append("complete -c belljar -n %s -f -a %s\n"
                        .formatted(here, quote(String.join(" ", words(command)))));
            }
            command.options().forEach(option -> script.append(fishFlag(here, option)));
        });
        return script.toString();
    }

    private static String names(Stream<CommandHelp> commands) {
        return commands.map(command -> quote(command.name())).collect(joining(" "));
    }

    private static String fishFlag(String condition, Argument option) {
        String value = option.choices().isEmpty() ? " -r" : " -x -a " + quote(String.join(" ", option.choices()));
        return "complete -c belljar -n " + condition
                + option.names().stream()
                        .map(name -> name.startsWith("--") ? " -l " + name.substring(2) : " -s " + name.substring(1))
                        .collect(joining())
                + (option.label().isEmpty() ? "" : value)
                + " -d " + fishQuote(CommandHelp.firstSentence(option.description())) + "\n";
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }

    private static String fishQuote(String text) {
        return quote(text.replace("\\", "\\\\"));
    }
}
