package dev.belljar.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.Belljar;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolCall;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "call",
        description = {
            "Calls a tool and prints its structured result as JSON.",
            "Exits with 0 for any result, even a failed program's; for a refusal, prints the error and exits with 125."
        })
public final class CallCommand extends EngineCommand {
    @Parameters(index = "0", paramLabel = "TOOL", description = "The tool's name, such as iliad_code_sandbox.")
    private String tool = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "JSON",
            description = "Its arguments, or - to read them from stdin.")
    private String json = "{}";

    @Override
    public int run(Belljar belljar, Settings settings) throws IOException {
        try {
            var arguments = Json.parse(argumentBytes(belljar.tools().maxRequestSize()), "The arguments' text");
            System.out.println(belljar.tools()
                    .call(tool, arguments, ToolCall.by(Caller.LOCAL))
                    .toJson()
                    .toPrettyString());
            return 0;
        } catch (BelljarException e) {
            System.out.println(e.toJson().toPrettyString());
            throw e;
        }
    }

    private byte[] argumentBytes(ByteSize limit) throws IOException {
        byte[] bytes = json.equals("-") ? System.in.readNBytes((int) limit.bytes() + 1) : json.getBytes(UTF_8);
        if (bytes.length > limit.bytes()) {
            throw new BelljarException(ErrorCode.TOO_LARGE, "The arguments are over " + limit + ". Send less.");
        }
        return bytes;
    }
}
