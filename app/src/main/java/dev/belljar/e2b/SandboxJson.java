package dev.belljar.e2b;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.lasting.SandboxInfo;
import dev.belljar.lasting.SandboxLimits;
import dev.belljar.lasting.SandboxMetrics;
import dev.belljar.lasting.SandboxSpec;
import dev.belljar.lasting.Snapshots;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A sandbox as the control API has it, both ways. */
record SandboxJson(SandboxLimits limits, String domain) {
    /** The SDKs switch features on by it. */
    private static final String ENVD_VERSION = "0.6.4";

    private static final Duration USUAL_TIMEOUT = Duration.ofMinutes(5);

    SandboxSpec spec(Fields asked) {
        if (asked.has("volumeMounts")) {
            throw E2bException.notOffered(
                    "volumes", "The metadata " + SandboxSpec.PROJECT + " puts a project at /work.");
        } else if (asked.has("iam")) {
            throw E2bException.notOffered("workload identities", "");
        }
        var lifecycle = new SandboxSpec.Lifecycle(
                asked.seconds("timeout")
                        .orElse(Collections.min(List.of(USUAL_TIMEOUT, limits.maxTimeout())))
                        .toSeconds(),
                asked.flag("autoPause", false),
                asked.flag("autoPauseMemory", true),
                asked.object("autoResume").flag("enabled", false),
                retention(asked));
        var network = asked.object("network");
        var ports = new SandboxSpec.Network(
                true,
                List.of(),
                List.of(),
                network.flag("allowPublicTraffic", true),
                network.text("maskRequestHost").orElse(null));
        if (!network.text("maskRequestHost").orElse("").matches("[!-~]*")) {
            throw Fields.wrong("maskRequestHost", "a host name");
        }
        return new SandboxSpec(
                asked.text("templateID").orElse("base"),
                null,
                asked.map("metadata"),
                asked.map("envVars"),
                asked.count("cpuCount").orElse(null),
                asked.count("memoryMB").orElse(null),
                lifecycle,
                rules(asked, network, ports));
    }

    /** The rules for what it reaches, with those for its ports as they were. */
    static SandboxSpec.Network rules(Fields asked, Fields network, SandboxSpec.Network before) {
        if (network.has("rules") || network.has("egressProxy") || network.has("dnsServers")) {
            throw E2bException.notOffered("header rules, a sandbox's own proxy or its own DNS servers", "");
        }
        return new SandboxSpec.Network(
                asked.flag("allow_internet_access", true),
                network.texts("allowOut"),
                network.texts("denyOut"),
                before.publicPorts(),
                before.hostMask());
    }

    static @Nullable Long retention(Fields asked) {
        return asked.count("pausedRetentionSeconds").map(Integer::longValue).orElse(null);
    }

    ObjectNode sandbox(SandboxInfo info) {
        return common(info)
                .put("envdAccessToken", info.token())
                .put("trafficAccessToken", info.trafficToken())
                .put("domain", domain);
    }

    ObjectNode listed(SandboxInfo info) {
        return common(info)
                .put("startedAt", info.startedAt().toString())
                .put("endAt", info.endsAt().toString())
                .put("cpuCount", limits.cores(info.spec()))
                .put("memoryMB", limits.memory(info.spec()).bytes() >> 20)
                .put("diskSizeMB", limits.root(info.spec()).bytes() >> 20)
                .put("state", state(info))
                .put("belljarUser", info.caller().user().orElse(null))
                .put("pausedRetentionSeconds", info.spec().lifecycle().retentionSeconds())
                .put("expiresAt", info.expiresAt().map(Instant::toString).orElse(null))
                .putPOJO("metadata", info.spec().metadata());
    }

    ObjectNode detail(SandboxInfo info) {
        var lifecycle = info.spec().lifecycle();
        var network = info.spec().network();
        ObjectNode detail = listed(info).setAll(sandbox(info));
        detail.put("allowInternetAccess", network.internet())
                .putObject("lifecycle")
                .put("autoResume", lifecycle.autoResume())
                .put("onTimeout", lifecycle.autoPause() ? "pause" : "kill");
        var rules = detail.putObject("network")
                .put("allowPublicTraffic", network.publicPorts())
                .putPOJO("allowOut", network.allow())
                .putPOJO("denyOut", network.deny());
        Optional.ofNullable(network.hostMask()).ifPresent(mask -> rules.put("maskRequestHost", mask));
        return detail;
    }

    ObjectNode sample(SandboxSpec spec, SandboxMetrics.Sample sample) {
        return Json.object()
                .put("timestamp", sample.time().toString())
                .put("timestampUnix", sample.time().getEpochSecond())
                .put("cpuCount", limits.cores(spec))
                .put("cpuUsedPct", sample.cpuPercent())
                .put("memUsed", sample.memoryBytes())
                .put("memTotal", limits.memory(spec).bytes())
                .put("memCache", 0)
                .put("diskUsed", sample.diskBytes())
                .put("diskTotal", limits.root(spec).bytes());
    }

    static ObjectNode snapshot(Snapshots.Snapshot snapshot) {
        return Json.object().put("snapshotID", snapshot.id()).putPOJO("names", List.of(snapshot.id()));
    }

    static String state(SandboxInfo info) {
        return info.paused() ? "paused" : "running";
    }

    private static ObjectNode common(SandboxInfo info) {
        return Json.object()
                .put("sandboxID", info.id())
                .put("templateID", info.spec().template())
                .put("alias", info.spec().template())
                .put("clientID", "belljar")
                .put("envdVersion", ENVD_VERSION);
    }
}
