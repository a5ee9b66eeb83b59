package dev.belljar.record;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.attest.StoredReceipt;
import dev.belljar.core.Doc;
import org.jspecify.annotations.Nullable;

/** All that the record has of a run. Unless it is abridged, {@code belljar verify} takes it as it takes a result. */
public record RunDetail(
        @JsonUnwrapped RunSummary summary,
        @JsonUnwrapped RunContent content,

        @JsonInclude(JsonInclude.Include.NON_NULL) @Doc("Its receipt, a DSSE envelope, if it has one.") @Nullable
        StoredReceipt attestation) {}
