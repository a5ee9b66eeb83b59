package dev.belljar.run;

import java.util.List;
import java.util.Map;

/**
 * What an image has, as found by a run in it.
 *
 * @param interpreters versions by language name, for those that are there
 */
public record Inventory(Map<String, String> interpreters, List<String> pythonPackages) {}
