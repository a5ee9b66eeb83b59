package dev.belljar.project;

/** @param bytes of the content that none of its account's remaining versions has */
public record Pruned(long versions, long bytes) {}
