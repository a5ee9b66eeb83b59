package dev.belljar.tool.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Caller;
import dev.belljar.picture.Picture;
import dev.belljar.picture.PictureException;
import dev.belljar.run.PictureScaler;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Language;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.FileAddress;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.channels.Channels;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

public final class FileReadTool extends ProjectTool {
    private static final int LONGEST_CHARACTER = 4;

    private static final Parameter<Integer> VERSION = version("An earlier version. Leave it out for the current one.");
    private static final Parameter<Long> OFFSET = Parameter.integer("offset", 0, 1L << 50, "The byte to start at.");
    private static final Parameter<Long> LENGTH =
            Parameter.integer("length", LONGEST_CHARACTER, FileReadReply.MAX_BYTES, "The most bytes to read.");

    private final Runner runner;
    private final CallLimits limits;

    public FileReadTool(Runner runner, Projects projects, CallLimits limits) {
        super(projects, ToolNames.FILE_READ, "Read a file", READS, FileReadReply.class);
        this.runner = runner;
        this.limits = limits;
    }

    @Override
    public String description(Caller caller) {
        return """
            Reads a text file, in parts if it is long, or shows a picture. To search a large file, or to read a PDF, a \
            workbook or other binary content, run code.""";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(PATH, VERSION, OFFSET, LENGTH);
    }

    @Override
    public FileReadReply call(Project project, Arguments arguments, ToolCall call) throws IOException {
        var path = arguments.get(PATH);
        long offset = arguments.find(OFFSET).orElse(0L);
        int length = arguments.find(LENGTH).map(Long::intValue).orElse(FileReadReply.MAX_BYTES);
        try (var open = project.open(path, arguments.find(VERSION))) {
            var file = open.file();
            if (offset > file.size()) {
                throw Parameter.invalid("offset", "is past the end of the file, which has " + file.size() + " bytes");
            }
            byte[] bytes =
                    Channels.newInputStream(open.content().position(offset)).readNBytes(length);
            boolean last = bytes.length < length || offset + bytes.length >= file.size();
            var rest = ByteBuffer.wrap(bytes);
            var text = CharBuffer.allocate(bytes.length);
            // Unless this is the end, the decoder leaves a character that was cut in two for the next part.
            boolean isText = !UTF_8.newDecoder().decode(rest, text, last).isError();
            var address = new FileAddress(
                    projectName(arguments), path, Optional.of(file.version()).filter(number -> number > 0));
            return new FileReadReply(
                    file.path(),
                    isText ? text.flip().toString() : Base64.getEncoder().encodeToString(bytes),
                    isText ? Encoding.UTF_8 : Encoding.BASE64,
                    file.size(),
                    file.version(),
                    file.sha256(),
                    offset,
                    last ? null : offset + (isText ? rest.position() : bytes.length),
                    new FileReadReply.Source(
                            address,
                            () -> offset == 0 && Picture.typeOf(bytes).isPresent()
                                    ? Optional.of(picture(project, address, call))
                                    : Optional.empty()));
        }
    }

    private Picture picture(Project project, FileAddress address, ToolCall call) throws PictureException {
        var scaler = PictureScaler.queued(
                runner, limits.projectProfile(Language.PYTHON), call.order(name()), call.cancellation());
        try (var open = project.open(address.path(), address.version())) {
            return scaler.fit(
                    Channels.newInputStream(open.content()), open.content().size());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
