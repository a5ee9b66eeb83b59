package dev.belljar.run;

import java.util.List;
import java.util.Map;

/**
 * What an image has, as found by a run in it. Each list is bounded, and begins with what matters most.
 *
 * @param interpreters versions by language name, for those that are there
 * @param pythonPackages by the names that pip knows
 */
public record Inventory(
        Map<String, String> interpreters,
        List<String> pythonPackages,
        List<String> nodePackages,
        List<String> commands) {}
