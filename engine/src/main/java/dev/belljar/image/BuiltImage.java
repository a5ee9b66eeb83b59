package dev.belljar.image;

import java.time.Instant;

/**
 * An image that {@code belljar image build} made.
 *
 * @param backend "native" or "docker": where it is kept
 * @param digest "sha256:" and hex. An exported image keeps its root folder's; one built through Docker has its id
 * @param size in bytes
 */
public record BuiltImage(String name, String backend, String digest, long size, Instant built, Extras extras) {}
