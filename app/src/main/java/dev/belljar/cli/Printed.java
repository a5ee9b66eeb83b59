package dev.belljar.cli;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Results on stdout. A failure to write them is an error, so a full disk cannot pass for success. */
final class Printed {
    private Printed() {}

    static void json(Object value) {
        try {
            line(Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void line(String text) {
        System.out.println(text);
        if (System.out.checkError()) {
            throw new BelljarException(ErrorCode.INTERNAL, "The result could not be written to stdout.");
        }
    }
}
