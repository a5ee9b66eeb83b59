package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "restore")
final class RestoreCommand {}
