package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "fsck")
final class FsckCommand {}
