package dev.belljar.egress;

import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.core.HostPattern;
import java.util.List;

/** What a call or a sandbox may reach. It comes from {@link Gateway#access}, and each change narrows it. */
public record Access(List<Registry> packages, List<HostPattern> egress) {
    public static final Access NONE = new Access(List.of(), List.of());

    public Access {
        packages = List.copyOf(packages);
        egress = List.copyOf(egress);
    }

    public boolean isNone() {
        return packages.isEmpty() && egress.isEmpty();
    }

    /** Whether what the code does can have an effect outside. The package cache is only read. */
    public boolean hasEgress() {
        return !egress.isEmpty();
    }

    public Access withoutPackages() {
        return new Access(List.of(), egress);
    }

    /** With only the hosts and ports that are also among these. */
    public Access narrowedTo(List<HostPattern> wanted) {
        return new Access(
                packages,
                wanted.stream()
                        .flatMap(one -> egress.stream().flatMap(listed -> listed.intersect(one).stream()))
                        .distinct()
                        .toList());
    }

    /** For a person. */
    public String describe() {
        return having(List.of()).describeAllowed();
    }

    NetworkUse having(List<String> reached) {
        return new NetworkUse(
                packages.stream().map(Registry::wireName).toList(),
                egress.stream().map(HostPattern::toString).toList(),
                reached);
    }

    boolean lists(String host, int port) {
        return egress.stream().anyMatch(pattern -> pattern.matches(host, port));
    }
}
