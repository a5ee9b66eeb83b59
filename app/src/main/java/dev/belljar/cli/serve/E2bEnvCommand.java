package dev.belljar.cli.serve;

import dev.belljar.Belljar;
import dev.belljar.account.Keys;
import dev.belljar.account.Scope;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.cli.common.ServerUrl;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.e2b.E2b;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "e2b-env",
        description = {
            "Prints the variables that point E2B's SDKs at `belljar serve`, with a new key.",
            "Give it the server's settings, and use it as in: eval \"$(belljar e2b-env)\""
        })
public final class E2bEnvCommand extends EngineCommand {
    @Option(names = "--account", paramLabel = "NAME", description = "The account that the key acts as. Default: local.")
    private String account = Caller.LOCAL.account();

    @Override
    public int run(Belljar belljar, Settings settings) {
        String url = ServerUrl.of(settings);
        var place = E2b.domain(settings)
                .map(domain -> List.of("E2B_DOMAIN=" + domain))
                .orElseGet(() -> Stream.of("E2B_API_URL=", "E2B_SANDBOX_URL=")
                        .map(name -> name + url)
                        .toList());
        var issued = belljar.keys().issue(Optional.of(account), Scope.TOOLS, "made by e2b-env");
        place.forEach(variable -> System.out.println("export " + variable));
        System.out.println("export E2B_API_KEY=" + Keys.forE2b(issued.key()));
        if (System.out.checkError()) {
            belljar.keys().revoke(issued.info().id());
            throw new BelljarException(ErrorCode.INTERNAL, "The key could not be written to stdout. Make another.");
        }
        return 0;
    }
}
