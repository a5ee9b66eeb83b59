package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "accounts")
final class AccountsCommand {}
