package dev.belljar.cli.admin;

import dev.belljar.Belljar;
import dev.belljar.cli.common.EngineCommand;
import dev.belljar.config.Settings;
import dev.belljar.run.Doctor.Finding;
import dev.belljar.sandbox.Protection;
import picocli.CommandLine.Command;

@Command(
        name = "doctor",
        description = {
            "Makes a real run on each back end, and prints which protections hold, with a remedy for each that does not.",
            "Exits with 1 if no back end is usable."
        })
public final class DoctorCommand extends EngineCommand {
    @Override
    public int run(Belljar belljar, Settings settings) {
        var findings = belljar.examine();
        findings.forEach(DoctorCommand::print);
        var chosen = findings.stream().filter(Finding.Usable.class::isInstance).findFirst();
        System.out.println(chosen.map(each -> "Runs will use the " + each.backend() + " back end.")
                .orElse("No back end is usable, so no code will run."));
        return chosen.isPresent() ? 0 : 1;
    }

    private static void print(Finding finding) {
        switch (finding) {
            case Finding.Usable usable -> {
                System.out.println(usable.backend() + ": usable, with the image " + usable.image());
                usable.lines().forEach(DoctorCommand::print);
            }
            case Finding.Unusable(var backend, var cause) -> {
                System.out.println(backend + ": not usable (" + cause.reason().wireName() + ")");
                line("cause", cause.detail());
                line("remedy", cause.remediation());
            }
        }
        System.out.println();
    }

    private static void print(Protection protection) {
        String text = protection.name() + ": " + protection.detail();
        switch (protection) {
            case Protection.Held _ -> line("ok", text);
            case Protection.Note _ -> line("note", text);
            case Protection.Missing missing -> {
                line("MISSING", text);
                line("remedy", missing.remedy());
            }
        }
    }

    private static void line(String mark, String text) {
        System.out.printf("  %-8s %s%n", mark, text);
    }
}
