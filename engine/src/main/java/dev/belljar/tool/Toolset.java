package dev.belljar.tool;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.replica.Owned;
import dev.belljar.session.SessionMode;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.ImageText;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.Tool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolSpec;
import dev.belljar.tool.code.PythonTool;
import java.util.List;
import java.util.Optional;

/** The tools that a model is offered: the whole catalogue, some of it, or the short list for agents. */
public final class Toolset {
    public static final String ALL = "all";
    public static final String AGENT = "agent";

    private static final String INSTRUCTIONS = """
        Belljar runs code in sandboxes, never on the user's machine.""";

    private static final String AGENT_INSTRUCTIONS = INSTRUCTIONS + " " + """
        All tools share one folder, /work, which holds the user's files: begin with file_list, and save what you deliver \
        there, since nothing elsewhere lasts. Use execute_python for calculations, data and charts, and \
        execute_shell_command for commands, tests and other languages. Every change is versioned, so edit in place; \
        run_undo takes a run back. Tell the user the names of the files that you made.""";

    private static final String UNDO = """
        Takes back the changes to files of one execute_python or execute_shell_command call. If any of those files has \
        changed since, it does nothing and names them. It does not undo file_write or file_edit: for that, read the \
        earlier version and write it back.""";

    private final Catalogue catalogue;
    private final List<Tool> tools;
    private final String instructions;
    private final boolean usuallyFull;

    private Toolset(Catalogue catalogue, List<Tool> tools, String instructions, boolean usuallyFull) {
        this.catalogue = catalogue;
        this.tools = tools;
        this.instructions = instructions;
        this.usuallyFull = usuallyFull;
    }

    /** The choice is {@value #ALL}, {@value #AGENT}, or names of tools. */
    public static Toolset of(Catalogue catalogue, List<String> choice) {
        if (choice.equals(List.of(AGENT))) {
            return agent(catalogue);
        }
        var names = choice.equals(List.of(ALL)) ? catalogue.names() : choice;
        if (names.isEmpty() || !catalogue.names().containsAll(names)) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "tools cannot be " + Arguments.quote(String.join(",", choice))
                            + ": expected all, agent, or some of " + String.join(", ", catalogue.names()) + ".");
        }
        return new Toolset(
                catalogue, names.stream().distinct().map(catalogue::named).toList(), INSTRUCTIONS, false);
    }

    private static Toolset agent(Catalogue catalogue) {
        var python = catalogue.patientPython();
        boolean full = catalogue.allowsFullMode();
        String usage = python.asks() ? ConfirmedTool.withNotice(PythonTool.USAGE) : PythonTool.USAGE;
        var tools = List.<Tool>of(
                new AgentTool(new NetworkedTool(
                        new AgentTool(
                                python,
                                _ -> ImageText.paragraphs(
                                        usage,
                                        full ? PythonTool.WORK : "Its " + PythonTool.RESTRICTED,
                                        catalogue.image().python())),
                        catalogue.gateway())),
                new AgentTool(catalogue.named(ToolNames.SHELL)),
                new AgentTool(catalogue.named(ToolNames.FILE_READ)),
                new AgentTool(catalogue.named(ToolNames.FILE_WRITE)),
                new AgentTool(catalogue.named(ToolNames.FILE_EDIT)),
                new AgentTool(catalogue.named(ToolNames.FILE_LIST)),
                new AgentTool(catalogue.undoOrRedo(), _ -> UNDO));
        return new Toolset(catalogue, tools, full ? AGENT_INSTRUCTIONS : INSTRUCTIONS, full);
    }

    /** What a host may add to its model's prompt. The descriptions stand without it, since many hosts do not. */
    public String instructions() {
        return instructions;
    }

    public List<String> names() {
        return tools.stream().map(Tool::name).toList();
    }

    public List<ToolSpec> specs(Caller caller) {
        return tools.stream().map(tool -> tool.spec(caller)).toList();
    }

    /** As {@link Catalogue#owned}. */
    public Optional<Owned> owned(String name, JsonNode arguments, Caller caller) {
        return names().contains(name) ? catalogue.owned(name, arguments, caller) : Optional.empty();
    }

    /** As {@link Catalogue#call}, with the reply as a model gets it. */
    public Presentation call(String name, JsonNode arguments, ToolCall call) {
        var given = arguments;
        if (usuallyFull
                && name.equals(ToolNames.PYTHON)
                && arguments instanceof ObjectNode fields
                && !fields.hasNonNull("mode")) {
            given = fields.deepCopy().put("mode", SessionMode.FULL.wireName());
        }
        Presentation shown;
        try {
            shown = catalogue.call(tools, name, given, call).present();
        } catch (BelljarException e) {
            String note = names().contains(name) ? notOffered(String.valueOf(e.getMessage())) : "";
            throw note.isEmpty() ? e : new BelljarException(e.code(), e.getMessage() + " " + note, e);
        }
        String note = notOffered(shown.fields().path("warnings").toString());
        return PictureBudget.fit(
                note.isEmpty() ? shown : new Presentation(shown.text() + "\n" + note, shown.fields(), shown.items()),
                catalogue.scaler(name, call));
    }

    /** Advice is written for the whole catalogue, and must not send a model to a tool that it lacks. */
    private String notOffered(String advice) {
        var lacking = catalogue.names().stream()
                .filter(name -> advice.contains(" " + name) && !names().contains(name))
                .toList();
        if (lacking.contains("run_redo") && tools.getFirst() instanceof AgentTool) {
            return "For run_redo, call run_undo with redo set to true.";
        }
        return lacking.isEmpty() ? "" : "You do not have " + String.join(" or ", lacking) + ", but the user does.";
    }
}
