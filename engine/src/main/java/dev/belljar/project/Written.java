package dev.belljar.project;

import java.util.List;

/** A new version. The warnings say so if the version is stored but a real folder could not be brought in line. */
public record Written(ChangedFile file, List<String> warnings) implements Made {}
