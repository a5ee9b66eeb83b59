package dev.belljar.ledger;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.io.IOException;

/** The JSON in the ledger's rows. It was written here, so the bounds on a caller's JSON do not apply. */
final class Stored {
    private static final JsonFactory UNBOUNDED = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private Stored() {}

    static <T> T read(String json, Class<T> type) {
        try (var parser = UNBOUNDED.createParser(json)) {
            return Json.MAPPER.readValue(parser, type);
        } catch (IOException e) {
            // With no cause, whose message would quote the code or its output.
            throw new BelljarException(
                    ErrorCode.INTERNAL, "A stored record is damaged. `belljar fsck` checks the database.");
        }
    }
}
