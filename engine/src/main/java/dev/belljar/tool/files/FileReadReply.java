package dev.belljar.tool.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.belljar.core.Doc;
import dev.belljar.core.Text;
import dev.belljar.picture.Picture;
import dev.belljar.picture.PictureException;
import dev.belljar.tool.api.Attached;
import dev.belljar.tool.api.FileAddress;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolReply;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One part of a file. */
public record FileReadReply(
        @Doc("Relative to the project.") String path,

        @Attached
        @Doc("At most 512,000 bytes of the file. Over MCP, binary content is an image or resource item instead.")
        String content,

        @Doc("Of this part: utf-8 where its bytes are valid UTF-8.")
        Encoding encoding,

        @Doc("Of the whole file, in bytes.") long size,

        @Doc("The version that was read; 0 for a file in a real folder that could not be stored.")
        int version,

        @Doc("Of the whole file; null if it could not be stored.") @Nullable
        String sha256,

        @Doc("The byte at which this part begins.") long offset,

        @Doc("Send it as offset, with version, for the next part; null at the end.") @Nullable
        Long nextOffset,

        @JsonIgnore Source source)
        implements ToolReply {

    /** Where the part came from, and the whole file if it is a picture. Scaling is slow, so it waits until wanted. */
    public record Source(FileAddress address, Preview picture) {}

    /** Empty if the file is no picture. */
    @FunctionalInterface
    public interface Preview {
        Optional<Picture> get() throws PictureException;
    }

    public static final int MAX_BYTES = Picture.MAX_BYTES;

    private static final int ROOM_FOR_NOTES = 5000;

    /** The text is cut at its end, never in the middle, so that following the offsets loses nothing. */
    @Override
    public String modelText() {
        if (encoding == Encoding.BASE64) {
            return heading() + "\nThe bytes from " + offset + " are not UTF-8 text"
                    + (offset == 0 ? "" : ", or begin inside a character") + ", so this text leaves them out."
                    + " Run code to convert or inspect them." + readOn(nextOffset);
        }
        int room = ModelText.MAX_LENGTH - ROOM_FOR_NOTES;
        if (content.length() <= room) {
            return heading() + from() + content + readOn(nextOffset);
        }
        String shown = content.substring(0, Character.isLowSurrogate(content.charAt(room)) ? room - 1 : room);
        return heading() + from() + shown + readOn(offset + shown.getBytes(UTF_8).length);
    }

    @Override
    public Presentation present() {
        if (encoding == Encoding.UTF_8) {
            return ToolReply.super.present();
        }
        var fields = toJson();
        fields.remove("content");
        Optional<Picture> picture = Optional.empty();
        String warning = "";
        try {
            picture = source.picture().get();
        } catch (PictureException e) {
            warning = "\nWarning: " + Text.quote(path) + " is not shown as a picture: " + e.reason() + ".";
        }
        if (picture.isEmpty()) {
            return new Presentation(
                    modelText() + warning, fields, List.of(new Presentation.Binary(source.address(), content)));
        }
        byte[] data = picture.get().data();
        return new Presentation(
                heading() + "\nThe picture follows" + (data.length == size ? "." : ", scaled down."),
                fields.putNull("next_offset"),
                List.of(new Presentation.Image(
                        picture.get().mimeType(), Base64.getEncoder().encodeToString(data))));
    }

    private String heading() {
        return Text.quote(path) + (version == 0 ? "" : ", version " + version) + ", " + size + " bytes";
    }

    private String from() {
        return offset == 0 ? ":\n" : ", from byte " + offset + ":\n";
    }

    private String readOn(@Nullable Long next) {
        return next == null
                ? ""
                : "\n[... cut: " + (size - next) + " more bytes. To read on, call file_read with offset " + next
                        + (version == 0 ? "" : " and version " + version) + " ...]";
    }
}
