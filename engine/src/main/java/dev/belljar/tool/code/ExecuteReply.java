package dev.belljar.tool.code;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.attest.Envelope;
import dev.belljar.core.Doc;
import dev.belljar.core.Text;
import dev.belljar.run.ProjectResult;
import dev.belljar.run.RunResult;
import dev.belljar.tool.api.Attached;
import dev.belljar.tool.api.Attesting;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.workspace.versions.ChangedFile;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The reply of a run on a project. */
public record ExecuteReply(
        @JsonUnwrapped RunResult run,

        @Doc("The files that the run created, changed or deleted, each now a version in the project.")
        List<ChangedFile> files,

        @Doc("The pictures that it saved or showed: at most 8.")
        List<Shown> images,

        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Doc("The signed receipt, a DSSE envelope. Only when it was asked for.")
        @Nullable
        Envelope attestation)
        implements ToolReply {

    /** A picture that a run saved or showed. */
    public record Shown(
            @Doc("Such as image/png.") String mimeType,

            @Attached @Doc("The picture in base64, scaled to fit 512 KB. Over MCP it is an image item instead.")
            String data,

            @Doc("The file that it was saved to; null for a figure that was only shown.") @Nullable
            String path) {}

    static ExecuteReply of(ProjectResult result) {
        return new ExecuteReply(
                result.run(),
                result.files(),
                result.images().stream()
                        .map(image -> new Shown(image.mimeType(), image.data(), image.path()))
                        .toList(),
                result.receipt().orElse(null));
    }

    @Override
    public String modelText() {
        return ModelText.of(run, filesText(), ModelText.USE_A_FILE);
    }

    String filesText() {
        String changes = files.isEmpty()
                ? "No file changed (run_id " + run.runId() + ")."
                : "Changed files (run_id " + run.runId() + "):\n" + ModelText.changes(files);
        String pictures = images.stream()
                .map(image -> image.path() == null ? "a figure that was shown" : Text.quote(image.path()))
                .collect(Collectors.joining(", "));
        return changes
                + (images.isEmpty() ? "" : "\nPictures, in order: " + pictures)
                + (attestation == null ? "" : "\n" + Attesting.text(attestation, run.runId()));
    }

    @Override
    public Presentation present() {
        return present(this);
    }

    /** @param whole this, or a reply that has its fields */
    Presentation present(ToolReply whole) {
        var fields = whole.toJson();
        fields.path("images").forEach(image -> ((ObjectNode) image).remove("data"));
        return new Presentation(
                whole.modelText(),
                fields,
                images.stream()
                        .<Presentation.Item>map(image -> new Presentation.Image(image.mimeType(), image.data()))
                        .toList());
    }
}
