package dev.belljar.attest;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import dev.belljar.attest.verify.Format;
import java.io.IOException;
import java.io.Reader;
import java.util.List;

/** An entry of a chain. As JSON it is its envelope, whose payload is read piece by piece as it is written out. */
public final class StoredReceipt extends JsonSerializable.Base {
    /**
     * All but the payload.
     *
     * @param bytes the payload's size, decoded
     */
    record Row(long index, String runId, Envelope.Signature signature, long bytes) {}

    private final Chains chains;
    private final String account;
    private final Row row;

    StoredReceipt(Chains chains, String account, Row row) {
        this.chains = chains;
        this.account = account;
        this.row = row;
    }

    Row row() {
        return row;
    }

    /** Holds the whole payload. */
    public Envelope envelope() {
        var payload = new StringBuilder();
        var pieces = new Pieces();
        while (pieces.advance()) {
            payload.append(pieces.piece);
        }
        return Envelope.of(payload.toString(), row.signature());
    }

    @Override
    public void serialize(JsonGenerator json, SerializerProvider provider) throws IOException {
        json.writeStartObject();
        json.writeStringField("payloadType", Format.PAYLOAD_TYPE);
        json.writeFieldName("payload");
        json.writeString(new Pieces(), -1);
        provider.defaultSerializeField("signatures", List.of(row.signature()), json);
        json.writeEndObject();
    }

    @Override
    public void serializeWithType(JsonGenerator json, SerializerProvider provider, TypeSerializer types)
            throws IOException {
        serialize(json, provider);
    }

    private final class Pieces extends Reader {
        private long unread = Math.ceilDiv(row.bytes(), 3) * 4;
        private int number;
        private String piece = "";
        private int position;

        /** A piece that is missing ends the payload early, which its signature then shows. */
        boolean advance() {
            piece = unread > 0 ? chains.piece(account, row.index(), number++).orElse("") : "";
            unread -= piece.length();
            position = 0;
            return !piece.isEmpty();
        }

        @Override
        public int read(char[] buffer, int offset, int length) {
            if (position == piece.length() && !advance()) {
                return -1;
            }
            int count = Math.min(length, piece.length() - position);
            piece.getChars(position, position + count, buffer, offset);
            position += count;
            return count;
        }

        @Override
        public void close() {}
    }
}
