package dev.belljar.ledger;

import dev.belljar.attest.StoredReceipt;
import org.jspecify.annotations.Nullable;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.belljar.core.Doc;
/** All that the record has of a run. Unless it is abridged, {@code belljar verify} takes it as it takes a result. */
public record RunDetail(
        @JsonUnwrapped RunSummary summary,
        @JsonUnwrapped RunContent content,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Doc("Its receipt, a DSSE envelope, if it has one.") @Nullable StoredReceipt attestation) {}
