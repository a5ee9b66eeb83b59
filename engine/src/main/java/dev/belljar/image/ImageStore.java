package dev.belljar.image;

import dev.belljar.core.Progress;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Where one back end's images are built and kept. */
public interface ImageStore extends AutoCloseable {
    List<BuiltImage> list() throws IOException;

    Optional<BuiltImage> find(String name) throws IOException;

    /** The name goes to the new image only once that is whole. Interrupting the thread ends the build. */
    BuiltImage build(BuildPlan plan, Progress progress) throws IOException, InterruptedException;

    /** Returns whether there was such an image. */
    boolean remove(String name) throws IOException;

    @Override
    default void close() {}
}
