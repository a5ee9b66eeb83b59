package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Mount;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Everything that is asked of the engine for one container. Whatever an image could set is set here instead. */
record ContainerSpec(Optional<String> runtime, Owner owner, boolean podman) {
    static final String PYTHON = "python3";

    private static final long CPU_PERIOD_MICROS = 100_000;
    private static final long LEAST_CPU_QUOTA_MICROS = 1_000;
    private static final String COVER = "ro,noexec,nosuid,nodev,size=4096,mode=755";
    private static final List<String> PROXIES =
            List.of("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy");

    ObjectNode request(Image.Local image, Limits limits) {
        var request = Json.object()
                .put("Image", image.id())
                .put("User", GuestProgram.NOBODY + ":" + GuestProgram.NOBODY)
                .put("Hostname", GuestProgram.HOSTNAME)
                .put("WorkingDir", "/")
                .put("StopSignal", "SIGKILL")
                .put("Tty", false)
                .put("AttachStdin", true)
                .put("AttachStdout", true)
                .put("AttachStderr", true)
                .put("OpenStdin", true)
                // When our connection ends, however we died, the supervisor reads the end of its stdin and exits.
                .put("StdinOnce", true);
        var command = GuestProgram.command(PYTHON);
        request.putArray("Entrypoint").add(command.getFirst());
        command.stream().skip(1).forEach(request.putArray("Cmd")::add);
        request.putObject("Healthcheck").putArray("Test").add("NONE");
        request.putObject("Labels").put(Owner.LABEL, owner.label());
        setEnvironment(request.putArray("Env"), limits);

        var host = request.putObject("HostConfig");
        confine(host);
        limit(host, limits);
        mount(host.putObject("Tmpfs"), image, limits);
        return request;
    }

    private void setEnvironment(ArrayNode variables, Limits limits) {
        GuestProgram.environment(limits).forEach((name, value) -> variables.add(name + "=" + value));
        // To Docker a bare name means "unset". Podman would fill it in from its own environment.
        String nothing = podman ? "=" : "";
        variables.add("HOSTNAME" + nothing);
        PROXIES.forEach(name -> variables.add(name + nothing).add(name.toUpperCase(Locale.ROOT) + nothing));
    }

    private void confine(ObjectNode host) {
        // Else Docker copies in the host's resolv.conf. Podman writes none without a network, and refuses these.
        if (!podman) {
            host.putArray("Dns").add("127.0.0.1");
            host.putArray("DnsSearch").add(".");
            host.putArray("DnsOptions").add("attempts:1");
        }
        host.put("NetworkMode", "none")
                .put("IpcMode", "private")
                .put("CgroupnsMode", "private")
                .put("ReadonlyRootfs", true)
                .put("Init", false)
                .put("AutoRemove", true);
        host.putArray("CapDrop").add("ALL");
        host.putArray("SecurityOpt").add("no-new-privileges");
        // Any other driver would keep the code's output on the engine's disk.
        host.putObject("LogConfig").put("Type", "none");
        runtime.ifPresent(name -> host.put("Runtime", name));
    }

    private static void limit(ObjectNode host, Limits limits) {
        host.put("Memory", limits.memory().bytes())
                .put("MemorySwap", limits.memory().bytes()) // Memory and swap together.
                .put("PidsLimit", limits.processes())
                // Unlike NanoCpus, a quota may exceed the cores that the engine has.
                .put("CpuPeriod", CPU_PERIOD_MICROS)
                .put("CpuQuota", Math.max(LEAST_CPU_QUOTA_MICROS, Math.round(limits.cores() * CPU_PERIOD_MICROS)));
    }

    /** The engine would make each covered folder writable, with no cap on its size. */
    private void mount(ObjectNode mounts, Image.Local image, Limits limits) {
        mounts.put("/dev/mqueue", COVER);
        image.volumes().forEach(volume -> mounts.put(volume, COVER));
        if (podman) {
            mounts.put("/run", COVER).put("/var/tmp", COVER);
        }
        // Where the image has the folder, older versions of runc give the mount that folder's mode. Its owner can
        // still write to it. Podman refuses that option, and a cap on inodes.
        String owner = podman ? "" : ",uid=" + GuestProgram.NOBODY + ",gid=" + GuestProgram.NOBODY;
        if (Mount.hasWork(limits) && !podman && !mounts.has("/mnt") && !mounts.has(Mount.ALIAS)) {
            // With room for one link, which the guest makes.
            mounts.put("/mnt", "rw,noexec,nosuid,nodev,size=4096,nr_inodes=2,mode=755" + owner);
        }
        // The engine mounts and masks the kernel's folders by itself.
        Mount.of(limits).stream()
                .filter(mount -> mount.kind() == Mount.Kind.SCRATCH)
                .forEach(mount -> mounts.put(mount.path(), "rw,exec,nosuid,nodev," + mount.options(!podman) + owner));
    }
}
