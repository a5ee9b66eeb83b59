package dev.belljar.run;

import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.BackendProvider;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Protection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Takes the first back end that passes a trial run. There is no unconfined one to fall back to.
 *
 * @param candidates in order of preference; at least one
 * @param allowWeakLimits whether a back end with a {@link Protection.Missing} will do
 */
public record BackendChooser(List<BackendProvider> candidates, TrialRuns trials, boolean allowWeakLimits) {
    Backend choose() {
        var failures = new ArrayList<NotConfiguredException>();
        for (var candidate : candidates) {
            try {
                return open(candidate);
            } catch (NotConfiguredException e) {
                failures.add(e);
            }
        }
        throw together(failures);
    }

    Backend open(BackendProvider provider) {
        var backend = provider.open(trying -> trials.prove(trying, Language.PYTHON));
        for (var protection : backend.protections()) {
            if (protection instanceof Protection.Missing missing && !allowWeakLimits) {
                backend.close();
                throw new NotConfiguredException(
                        Reason.CGROUPS_UNAVAILABLE,
                        missing.detail(),
                        missing.remedy() + " To run as it is, pass --allow-weak-limits on.");
            }
        }
        return backend;
    }

    /** Lists what was tried, under the reason of the first back end that this system could ever run. */
    private static NotConfiguredException together(List<NotConfiguredException> failures) {
        var fixable = failures.stream()
                .filter(each -> each.reason() != Reason.UNSUPPORTED_SYSTEM)
                .toList();
        var shown = fixable.isEmpty() ? failures : fixable;
        return new NotConfiguredException(
                shown.getFirst().reason(),
                join(shown, NotConfiguredException::detail, " "),
                join(shown, NotConfiguredException::remediation, " Or, for the other back end: "));
    }

    private static String join(
            List<NotConfiguredException> failures, Function<NotConfiguredException, String> part, String between) {
        return failures.stream().map(part).collect(Collectors.joining(between));
    }
}
