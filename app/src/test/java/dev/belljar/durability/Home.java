package dev.belljar.durability;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Where a project's files are, in a Belljar that was given {@code --project}. */
enum Home {
    STORED("stored"),
    FOLDER("default");

    final String project;

    Home(String project) {
        this.project = project;
    }

    /** The text of every file in a real folder, by path, so that litter shows too. */
    static Map<String, String> filesIn(Path folder) throws IOException {
        var files = new HashMap<String, String>();
        try (var paths = Files.walk(folder)) {
            for (var file : paths.filter(Files::isRegularFile).toList()) {
                files.put(folder.relativize(file).toString(), Files.readString(file));
            }
        }
        return files;
    }
}
