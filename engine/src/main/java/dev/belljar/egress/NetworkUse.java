package dev.belljar.egress;

import dev.belljar.core.Doc;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a run was allowed to reach, and what the host saw it reach. */
public record NetworkUse(
        @Doc("The registries that it could install from: pypi, npm.")
        List<String> packages,

        @Doc("The hosts that it could reach.") List<String> egress,

        @Doc("Each host:port that it was connected to, and each registry that it asked for a package.")
        List<String> reached) {
    /** What was allowed, for a person. */
    public String describeAllowed() {
        return Stream.concat(packages.stream().map(name -> name + " packages"), egress.stream())
                .collect(Collectors.joining(", "));
    }

    NetworkUse and(NetworkUse other) {
        return new NetworkUse(
                union(packages, other.packages), union(egress, other.egress), union(reached, other.reached));
    }

    private static List<String> union(List<String> some, List<String> more) {
        return Stream.concat(some.stream(), more.stream()).distinct().toList();
    }
}
