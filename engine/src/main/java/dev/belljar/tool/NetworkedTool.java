package dev.belljar.tool;

import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.HostPattern;
import dev.belljar.egress.Access;
import dev.belljar.egress.Gateway;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.Tool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.api.ToolSpec;
import java.util.List;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A tool whose code gets its account's packages and egress. Any other has no network, whatever the settings. */
record NetworkedTool(Tool tool, Gateway gateway) implements Tool {
    private static final int MAX_ENTRIES = 100;
    private static final int MAX_SHOWN = 8;

    private static final Parameter<List<HostPattern>> EGRESS = Parameter.words(
                    "egress",
                    MAX_ENTRIES,
                    "Narrows the hosts that this call can reach. Leave it out for all that are allowed.")
            .map(NetworkedTool::parse);
    private static final Parameter<Boolean> PACKAGES =
            Parameter.flag("allow_packages", true, "false keeps this call from installing packages.");

    /** Code can act on other machines, and nothing takes that back. */
    private static final ToolSpec.Hints OPEN_WORLD = new ToolSpec.Hints(false, true, false, true);

    @Override
    public String name() {
        return tool.name();
    }

    @Override
    public String title() {
        return tool.title();
    }

    /** In the first paragraph, since some hosts cut a long description. */
    @Override
    public String description(Caller caller) {
        String sentences = describe(gateway.access(caller.account()));
        return tool.description(caller).replaceFirst("(?m)$", Matcher.quoteReplacement(" " + sentences));
    }

    @Override
    public ToolSpec.Hints hints() {
        return gateway.hasEgress() ? OPEN_WORLD : tool.hints();
    }

    @Override
    public List<Parameter<?>> parameters() {
        return Stream.concat(tool.parameters().stream(), Stream.of(EGRESS, PACKAGES))
                .toList();
    }

    @Override
    public boolean shows(Parameter<?> parameter) {
        if (parameter.equals(PACKAGES)) {
            return !gateway.usual().packages().isEmpty();
        }
        return parameter.equals(EGRESS) ? gateway.hasEgress() : tool.shows(parameter);
    }

    @Override
    public Class<? extends ToolReply> replyType() {
        return tool.replyType();
    }

    @Override
    public ToolReply call(Arguments arguments, ToolCall call) {
        var most = gateway.access(call.caller().account());
        var access = arguments.find(EGRESS).map(wanted -> narrow(most, wanted)).orElse(most);
        return tool.call(
                arguments, call.within(arguments.find(PACKAGES).orElse(true) ? access : access.withoutPackages()));
    }

    private static Access narrow(Access most, List<HostPattern> wanted) {
        for (var entry : wanted) {
            if (!most.narrowedTo(List.of(entry)).hasEgress()) {
                throw new BelljarException(
                        ErrorCode.FORBIDDEN,
                        "The argument egress names " + entry + ", which `--egress` does not allow. A call can only"
                                + " narrow that list. Nothing was run.");
            }
        }
        return most.narrowedTo(wanted);
    }

    private static List<HostPattern> parse(List<String> entries) {
        try {
            return HostPattern.parseAll(entries);
        } catch (IllegalArgumentException e) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "It " + e.getMessage() + ".", e);
        }
    }

    private String describe(Access access) {
        var hosts = access.egress();
        String network = hosts.isEmpty()
                ? "There is no network"
                : "The network, through $https_proxy, is only "
                        + hosts.stream().limit(MAX_SHOWN).map(Object::toString).collect(Collectors.joining(", "))
                        + (hosts.size() > MAX_SHOWN ? " and " + (hosts.size() - MAX_SHOWN) + " more" : "");
        if (access.packages().isEmpty()) {
            return network + ".";
        }
        String pip = name().equals(ToolNames.PYTHON) ? "`%pip install`" : "`pip install`";
        return network + ", but you can "
                + access.packages().stream()
                        .map(registry -> registry == Registry.PYPI ? pip : "`npm install` (not -g)")
                        .collect(Collectors.joining(" and "))
                + ", given a long timeout" + (name().equals(ToolNames.CODE_SANDBOX) ? "." : ". Installs last.");
    }
}
