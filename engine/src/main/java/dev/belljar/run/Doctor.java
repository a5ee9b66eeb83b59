package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.BackendProvider;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Protection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Makes real runs on each back end, and tells what holds there or why it cannot be used. */
public final class Doctor {
    public sealed interface Finding {
        String backend();

        /** Its lines are each language that was tried, then each protection. */
        record Usable(String backend, String image, List<Protection> lines) implements Finding {}

        record Unusable(String backend, NotConfiguredException cause) implements Finding {}
    }

    private final BackendChooser chooser;
    private final List<Protection> network;

    /** @param network the lines on packages and egress, which hold for every back end */
    public Doctor(BackendChooser chooser, List<Protection> network) {
        this.network = network;
        this.chooser = chooser;
    }

    /** In order of preference, so the first usable one is what a run would take. */
    public List<Finding> examine() {
        return chooser.candidates().stream().map(this::examine).toList();
    }

    private Finding examine(BackendProvider provider) {
        try (var backend = chooser.open(provider)) {
            var lines = new ArrayList<Protection>();
            var inventory = chooser.trials().inventory(backend);
            for (var language : Language.values()) {
                lines.add(tryOut(backend, language, inventory));
            }
            inventory.outdated(backend.image()).ifPresent(lines::add);
            lines.addAll(backend.protections());
            lines.addAll(network);
            return new Finding.Usable(provider.name(), backend.image(), List.copyOf(lines));
        } catch (NotConfiguredException e) {
            return new Finding.Unusable(provider.name(), e);
        } catch (IOException | BelljarException e) {
            return new Finding.Unusable(
                    provider.name(),
                    new NotConfiguredException(
                            NotConfiguredException.Reason.TRIAL_RUN_FAILED,
                            "One trial run passed, and the next failed: " + e.getMessage(),
                            "Check that the machine is not short of memory or processes, and try again."));
        }
    }

    private Protection tryOut(Backend backend, Language language, Inventory inventory) {
        String name = language.wireName();
        String version = inventory.interpreters().get(name);
        if (version == null) {
            var missing = Refusals.noInterpreter(backend, language);
            return new Protection.Missing(name, missing.detail(), missing.remediation());
        }
        try {
            chooser.trials().prove(backend, language);
            return new Protection.Held(name, version + ", and a real run passed");
        } catch (IOException e) {
            return new Protection.Missing(
                    name,
                    "It does not run: " + e.getMessage(),
                    "Repair it in the image, or raise --memory and --processes.");
        }
    }
}
