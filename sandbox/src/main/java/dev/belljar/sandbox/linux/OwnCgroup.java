package dev.belljar.sandbox.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the cgroup that Belljar was started in, and readies it to have children. It edits no other. */
record OwnCgroup(Machine machine, long pid) {
    /** Version 2 gives controllers only to the children of a cgroup that has no processes, so Belljar steps in here. */
    static final String LEAF = "belljar.self";

    private static final List<Controller> DELEGATED = List.of(Controller.MEMORY, Controller.PIDS, Controller.CPU);

    /** False where version 2 is mounted beside version 1 only to track processes. */
    boolean isUnified() {
        return folder("").isPresent()
                && Stream.of(Controller.MEMORY, Controller.PIDS)
                        .allMatch(controller -> folder(controller.kernelName()).isEmpty());
    }

    /** Its path in the version 2 hierarchy. */
    Path name() {
        return name("").orElse(Path.of("/"));
    }

    /** Whether no other process shares its version 2 cgroup. */
    boolean isAlone() throws IOException {
        return isAloneIn(folder("").orElseThrow());
    }

    /** Whether {@link #prepare} would be able to take its first step in a version 2 cgroup. */
    boolean couldRearrange() throws IOException {
        return isUnified() && !name().endsWith(LEAF) && Files.isWritable(base().orElseThrow()) && isAlone();
    }

    /** Whether someone has capped the memory or CPU of its version 2 cgroup. */
    boolean isLimited() {
        var own = base().orElseThrow();
        return Stream.of("memory.max", "memory.high", "cpu.max")
                .anyMatch(file -> limit(own.resolve(file)).isPresent());
    }

    /** The tightest cap on the processes of a cgroup's ancestors. */
    static Optional<Long> processLimitAbove(Path cgroup) {
        return Stream.iterate(
                        cgroup.getParent(),
                        each -> each != null && Files.exists(each.resolve("cgroup.procs")),
                        Path::getParent)
                .flatMap(each -> limit(each.resolve("pids.max")).stream())
                .min(Long::compare);
    }

    /** Has only those controllers under which Belljar may make cgroups. */
    Cgroup prepare() throws IOException {
        var folders = new EnumMap<Controller, Path>(Controller.class);
        if (!isUnified()) {
            for (var controller : Controller.values()) {
                folder(controller.kernelName())
                        .filter(Files::isWritable)
                        .ifPresent(folder -> folders.put(controller, folder));
            }
            return new Cgroup(false, folders);
        }
        var own = base().orElseThrow();
        var offered = words(own.resolve("cgroup.controllers"));
        var wanted = DELEGATED.stream()
                .filter(each -> offered.contains(each.kernelName()))
                .toList();
        if (wanted.isEmpty() || !Files.isWritable(own) || !enable(own, wanted)) {
            return Cgroup.NONE;
        }
        wanted.forEach(controller -> folders.put(controller, own));
        folders.put(Controller.CPUACCT, own);
        return new Cgroup(true, folders);
    }

    /** Undoes the step into the leaf, if nothing else has come to live beside it. */
    void restore() {
        var leaf = folder("").filter(folder -> folder.endsWith(LEAF));
        if (leaf.isEmpty()) {
            return;
        }
        var own = base().orElseThrow();
        try (var children = Files.list(own)) {
            if (children.filter(Files::isDirectory).count() == 1 && isAloneIn(leaf.get())) {
                Files.writeString(
                        own.resolve("cgroup.subtree_control"),
                        switches("-", words(own.resolve("cgroup.subtree_control")).stream()));
                Files.writeString(own.resolve("cgroup.procs"), Long.toString(pid));
                Files.delete(leaf.get());
            }
        } catch (IOException e) {
            // The leaf goes when whoever delegated the cgroup removes it.
        }
    }

    /** Lets the children of a version 2 cgroup that has no processes use its controllers. */
    static void handDown(Cgroup parent) throws IOException {
        var names = DELEGATED.stream().filter(parent.folders()::containsKey).map(Controller::kernelName);
        parent.write(Controller.CPUACCT, "cgroup.subtree_control", switches("+", names));
    }

    private boolean enable(Path own, List<Controller> wanted) throws IOException {
        var names = wanted.stream().map(Controller::kernelName).toList();
        var control = own.resolve("cgroup.subtree_control");
        if (words(control).containsAll(names)) {
            return true;
        }
        // A cgroup that is shared, as with a login shell, was not meant for Belljar to rearrange.
        if (!isAloneIn(own)) {
            return false;
        }
        Files.writeString(Files.createDirectories(own.resolve(LEAF)).resolve("cgroup.procs"), Long.toString(pid));
        Files.writeString(control, switches("+", names.stream()));
        return true;
    }

    private boolean isAloneIn(Path cgroup) throws IOException {
        return words(cgroup.resolve("cgroup.procs")).stream().allMatch(Long.toString(pid)::equals);
    }

    private Optional<Path> base() {
        return folder("").map(folder -> folder.endsWith(LEAF) ? folder.getParent() : folder);
    }

    /** Our cgroup in the hierarchy of a version 1 controller, or with "" in the version 2 one. */
    private Optional<Path> folder(String controller) {
        var name = name(controller);
        for (String line : machine.read("/proc/self/mountinfo").lines().toList()) {
            var fields = List.of(line.split(" "));
            String type = fields.get(fields.indexOf("-") + 1);
            boolean matches = controller.isEmpty()
                    ? type.equals("cgroup2")
                    : type.equals("cgroup")
                            && List.of(fields.getLast().split(",")).contains(controller);
            // In a container the mount may show only a part of the hierarchy.
            if (matches && name.isPresent() && name.get().startsWith(fields.get(3))) {
                return Optional.of(machine.path(fields.get(4))
                        .resolve(Path.of(fields.get(3)).relativize(name.get())));
            }
        }
        return Optional.empty();
    }

    /** Empty also for a cgroup outside our cgroup namespace, whose path climbs out of the mount. */
    private Optional<Path> name(String controller) {
        return machine.read("/proc/self/cgroup")
                .lines()
                .map(line -> line.split(":", 3))
                .filter(fields ->
                        fields.length == 3 && List.of(fields[1].split(",", -1)).contains(controller))
                .map(fields -> Path.of(fields[2]))
                .filter(path -> !path.startsWith("/.."))
                .findFirst();
    }

    /** Empty where the file says "max", or the controller is off. */
    private static Optional<Long> limit(Path file) {
        try {
            return words(file).stream()
                    .limit(1)
                    .filter(word -> !word.equals("max"))
                    .map(Long::valueOf)
                    .findFirst();
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static String switches(String sign, Stream<String> controllers) {
        return controllers.map(name -> sign + name).collect(Collectors.joining(" "));
    }

    private static List<String> words(Path file) throws IOException {
        return Stream.of(Files.readString(file).split("\\s+"))
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
