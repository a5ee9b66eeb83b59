package dev.belljar.sandbox;

/** All that must be known to make a sandbox ready before its call arrives. Equal profiles share a pool. */
public record Profile(Language language, Limits limits, String workdir) {}
