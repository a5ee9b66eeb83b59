package dev.belljar.approval;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import java.util.List;

/**
 * One call as it would run. A person is shown all of it, and their answer covers nothing else.
 *
 * @param details all but the code that decides what the call does, with defaults filled in and in a fixed order
 * @param inSession whether {@link Decision#SESSION} is a possible answer
 */
public record Proposal(Caller caller, String tool, String code, ObjectNode details, boolean inSession) {
    /** Names the project in the details, so that erasing it can find its calls. */
    public static final String PROJECT = "project";

    public List<Decision> answers() {
        return inSession ? List.of(Decision.values()) : List.of(Decision.ONCE, Decision.NO);
    }

    /** Plain text that is safe for a terminal, and in which the call's own texts can forge or hide nothing. */
    public String shown() {
        var text = new StringBuilder("tool: " + tool + "\naccount: " + caller.account() + "\n");
        var all = Json.object();
        caller.user().ifPresent(user -> all.put("user", user));
        all.setAll(details);
        all.forEachEntry((name, value) -> text.append(name + ": " + CodeListing.line(value.toString()) + "\n"));
        return text + CodeListing.of(code);
    }

    String digest() {
        return Sha256.of(Json.MAPPER
                .createArrayNode()
                .add(caller.account())
                .add(caller.user().orElse(""))
                .add(tool)
                .add(details)
                .add(code)
                .toString());
    }
}
