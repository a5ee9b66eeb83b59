package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "verify-chain")
final class VerifyChainCommand {}
