package dev.belljar.cli;

import picocli.CommandLine.Command;

@Command(name = "signing-key")
final class SigningKeyCommand {}
