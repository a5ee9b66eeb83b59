package dev.belljar.buildtools;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A step of the build: gives stack maps to a library that was compiled for Java 5, as picocli is. The JVM keeps a class
 * without them out of its AOT cache, and verifies it anew at every start.
 */
final class StackMaps {
    private static final ClassTransform UPGRADE = ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL)
            .andThen((builder, element) -> builder.with(
                    element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_7_VERSION, 0) : element));

    private StackMaps() {}

    /** Rewrites the one jar that is named. Its classes must be on the class path too. */
    public static void main(String[] arguments) throws IOException {
        try (var jar = FileSystems.newFileSystem(Path.of(arguments[0]));
                var files = Files.walk(jar.getPath("/"))) {
            for (var file :
                    files.filter(each -> each.toString().endsWith(".class")).toList()) {
                var model = ClassFile.of().parse(Files.readAllBytes(file));
                if (model.majorVersion() < ClassFile.JAVA_6_VERSION) {
                    Files.write(file, ClassFile.of().transformClass(model, UPGRADE));
                }
            }
        }
    }
}
