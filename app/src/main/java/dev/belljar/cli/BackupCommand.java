package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "backup")
final class BackupCommand {}
