package dev.belljar.run;

import dev.belljar.sandbox.CellOutcome;
import dev.belljar.sandbox.CellReply;
import java.util.Optional;

/** @param reply after a rollback it has only the variables; empty if no interpreter is left */
public record CellResult(ProjectResult result, CellOutcome.State state, Optional<CellReply> reply) {}
