package dev.belljar.run;

import dev.belljar.core.Doc;
import org.jspecify.annotations.Nullable;

/** A picture that a run saved or showed. */
public record RunImage(
        @Doc("Such as image/png.") String mimeType,

        @Doc("The picture in base64, scaled down if it is over 512 KB. Over MCP it is an image item instead.")
        String data,

        @Doc("The file that it was saved to; null for a figure that was only shown.") @Nullable
        String path) {}
