package dev.belljar.run;

import dev.belljar.sandbox.CellOutcome;
import dev.belljar.sandbox.CellReply;
import java.util.Optional;

/** How a cell ended. After a rollback the reply has only the variables, and with no interpreter left there is none. */
public record CellResult(ProjectResult result, CellOutcome.State state, Optional<CellReply> reply) {}
