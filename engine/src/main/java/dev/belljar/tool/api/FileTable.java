package dev.belljar.tool.api;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** An argument that gives the files of a working directory by their paths. */
public final class FileTable {
    public static final int MOST = 1000;

    private FileTable() {}

    /**
     * Reads an object whose files can all exist at once. A null stands for no file.
     *
     * @param paths checks a name as the caller wrote it, and gives its path
     * @param contents takes that name too
     */
    public static <T> Map<String, T> read(
            String name, JsonNode table, UnaryOperator<String> paths, BiFunction<String, JsonNode, T> contents) {
        if (table.size() > MOST) {
            throw Parameter.tooLarge(name, table.size() + " items", MOST, "Send fewer.");
        }
        var files = new TreeMap<String, T>();
        for (var file : table.properties()) {
            if (file.getValue().isNull()) {
                continue;
            }
            String path = paths.apply(file.getKey());
            if (files.put(path, contents.apply(file.getKey(), file.getValue())) != null) {
                throw Parameter.invalid(name, "names " + Arguments.quote(path) + " twice");
            }
        }
        for (String path : files.keySet()) {
            // "0" follows "/", so these are the paths beneath it.
            if (!files.subMap(path + "/", path + "0").isEmpty()) {
                throw Parameter.invalid(name, "has " + Arguments.quote(path) + " as a file and as a folder");
            }
        }
        return files;
    }
}
