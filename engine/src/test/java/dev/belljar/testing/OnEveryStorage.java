package dev.belljar.testing;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each test of a subclass with SQLite and a folder, and again with PostgreSQL and S3. */
@ParameterizedClass
@MethodSource("dev.belljar.testing.Storage#selected")
@Tag("storage")
public abstract class OnEveryStorage {
    @Parameter
    protected Storage storage;

    @TempDir
    protected Path data;

    @BeforeEach
    final void assignStorage() {
        storage.assign(data);
    }
}
