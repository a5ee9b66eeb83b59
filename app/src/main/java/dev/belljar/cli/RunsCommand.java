package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "runs")
final class RunsCommand {}
