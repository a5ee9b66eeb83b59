package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "generate-tests")
final class GenerateTestsCommand {}
