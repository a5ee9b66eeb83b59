package dev.belljar.packages;

import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.net.URI;
import java.util.List;

/** How one kind of index names and writes its pages. */
interface IndexFormat {
    /** Below the index's own address. */
    String pathOf(String name);

    /** The media types that a page comes in, the smallest first. */
    List<String> types();

    /** Whether a file of this name can be on the pages of the index at that place. */
    default boolean isFrom(int source, String file) {
        return true;
    }

    /**
     * Makes an upstream page into one for sandboxes, which has none of its addresses. Pages can be tens of megabytes, so
     * none is held whole.
     *
     * @param source the index's place among those of its registry
     * @param links takes the {@link PackageLink#line} of each file
     */
    void rewrite(String name, int source, URI address, InputStream upstream, Writer page, Writer links)
            throws IOException;
}
