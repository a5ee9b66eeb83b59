package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "usage")
final class UsageCommand {}
