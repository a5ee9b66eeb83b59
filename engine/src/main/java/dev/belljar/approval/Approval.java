package dev.belljar.approval;

import java.time.Instant;

/** A call that waits for a person's answer. */
public record Approval(String id, Proposal proposal, Instant expiresAt) {}
