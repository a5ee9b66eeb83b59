package dev.belljar.attest;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.belljar.attest.verify.Format;
import dev.belljar.core.Doc;
import java.util.List;

/** A DSSE envelope. Its fields are named as that format names them. */
@JsonPropertyOrder({"payloadType", "payload", "signatures"})
public record Envelope(
        @JsonProperty("payloadType") @Doc("The payload's media type.")
        String payloadType,

        @Doc("An in-toto Statement, in base64.") String payload,
        @Doc("Ed25519 signatures.") List<Signature> signatures) {
    /** One key's signature. */
    public record Signature(
            @Doc("The key's kid in /.well-known/jwks.json.") String keyid,
            @Doc("In base64.") String sig) {}

    static Envelope of(String payload, Signature signature) {
        return new Envelope(Format.PAYLOAD_TYPE, payload, List.of(signature));
    }
}
