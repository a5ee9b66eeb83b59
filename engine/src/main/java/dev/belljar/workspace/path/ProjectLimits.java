package dev.belljar.workspace.path;

import dev.belljar.core.ByteSize;

/**
 * The operator's bounds on projects.
 *
 * @param mirrorFiles how many files go into one run, and how many may come out of it
 * @param quota the distinct content of all of one account's versions
 * @param quotaRecords one account's versions and recorded runs
 */
public record ProjectLimits(
        ByteSize fileSize, ByteSize mirrorSize, int mirrorFiles, ByteSize quota, int quotaRecords) {}
