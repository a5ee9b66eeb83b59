package dev.belljar.workspace.host;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.DirectoryIteratorException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds what has changed in a real folder as git does, by each entry's {@link StatHash}. It only says where to look, and
 * is several times quicker than a walk: one statx for each entry, and no listing of a folder that has not changed.
 */
public final class FolderScan {
    private static final int AT_ONCE = 128;

    // In longs: the size of a struct statx, and the places of its fields.
    private static final int STATX = 32;
    private static final int OWNER_AND_MODE = 3;
    private static final int INODE = 4;
    private static final int SIZE = 5;
    private static final int CHANGED = 12;
    private static final int MODIFIED = 14;

    private static final class Listing {
        String[] names = {};

        /** The same in UTF-8, each ending in NUL. */
        byte[] bytes = {};

        int[] starts = {};
        long[] stamps = {};
        Map<String, Listing> folders = new HashMap<>();
    }

    private Listing top = new Listing();
    private boolean isKnown;

    /** Empty at first, and where the scan cannot be made or would pass so many names. */
    public Optional<Set<ProjectPath>> changes(HostFolder folder, Predicate<ProjectPath> enters, long mostNames) {
        boolean wasKnown = isKnown;
        isKnown = false;
        if (NativeFolder.MAC) {
            return Optional.empty();
        }
        try (var arena = Arena.ofConfined();
                var root = folder.natively(ProjectPath.ROOT)) {
            var pass = new Pass(folder, enters, arena.allocate(JAVA_LONG, AT_ONCE * STATX), wasKnown, mostNames);
            pass.scan(root, ProjectPath.ROOT, top, true);
            isKnown = true;
            return Optional.of(pass.changed).filter(_ -> wasKnown);
        } catch (IOException e) {
            top = new Listing();
            return Optional.empty();
        }
    }

    private static final class Pass {
        private final Set<ProjectPath> changed = new HashSet<>();
        private final Instant now = Instant.now();
        private final long[] fields = new long[AT_ONCE * STATX];
        private final HostFolder folder;
        private final Predicate<ProjectPath> enters;
        private final MemorySegment results;
        private final boolean reports;
        private long namesLeft;

        Pass(HostFolder folder, Predicate<ProjectPath> enters, MemorySegment results, boolean reports, long mostNames) {
            this.folder = folder;
            this.enters = enters;
            this.results = results;
            this.reports = reports;
            this.namesLeft = mostNames;
        }

        void scan(NativeFolder open, ProjectPath path, Listing listing, boolean mayHaveOtherNames) throws IOException {
            if (mayHaveOtherNames) {
                relist(path, listing);
            }
            namesLeft -= listing.names.length;
            requireRoom(0);
            var inner = new HashMap<String, Boolean>();
            try (var arena = Arena.ofConfined()) {
                long names = arena.allocateFrom(JAVA_BYTE, listing.bytes).address();
                for (int first = 0; first < listing.names.length; first += AT_ONCE) {
                    stat(open, path, listing, names, first, inner);
                }
            }
            listing.folders.keySet().retainAll(inner.keySet());
            for (var entry : inner.entrySet()) {
                String name = entry.getKey();
                var known = listing.folders.remove(name);
                if (path.names().size() < ProjectPath.MAX_DEPTH && enters.test(path.child(name))) {
                    try (var child = open.enter(name)) {
                        var next = known == null ? new Listing() : known;
                        scan(child, path.child(name), next, known == null || entry.getValue());
                        listing.folders.put(name, next);
                    } catch (IOException e) {
                        requireRoom(0);
                        note(path.child(name));
                    }
                }
            }
        }

        /** @param inner gets each folder, with whether its own stamp has changed */
        private void stat(
                NativeFolder open,
                ProjectPath path,
                Listing listing,
                long names,
                int first,
                Map<String, Boolean> inner) {
            int count = Math.min(AT_ONCE, listing.names.length - first);
            long address = results.address();
            for (int index = 0; index < count; index++) {
                if (!open.statx(names + listing.starts[first + index], address + 8L * STATX * index)) {
                    results.asSlice(8L * STATX * index, 8L * STATX).fill((byte) 0);
                }
            }
            MemorySegment.copy(results, JAVA_LONG, 0, fields, 0, count * STATX);
            for (int index = first, at = 0; index < first + count; index++, at += STATX) {
                long stamp = fields[at + OWNER_AND_MODE] == 0
                        ? StatHash.NONE
                        : StatHash.of(
                                fields[at + INODE],
                                fields[at + SIZE],
                                fields[at + MODIFIED] * 1_000_000_000 + (int) fields[at + MODIFIED + 1],
                                fields[at + CHANGED] * 1_000_000_000 + (int) fields[at + CHANGED + 1],
                                now);
                boolean differs = stamp == StatHash.NONE || stamp != listing.stamps[index];
                if (differs) {
                    listing.stamps[index] = stamp;
                    note(path.child(listing.names[index]));
                }
                if (((fields[at + OWNER_AND_MODE] >> 32) & 0170000) == 0040000) {
                    inner.put(listing.names[index], differs);
                }
            }
        }

        private void relist(ProjectPath path, Listing listing) throws IOException {
            var names = new ArrayList<String>();
            try (var entries = folder.enter(path).newDirectoryStream(HostFolder.ITSELF)) {
                for (var entry : entries) {
                    names.add(FileNames.toText(entry));
                    requireRoom(names.size());
                }
            } catch (DirectoryIteratorException e) {
                throw e.getCause();
            }
            if (!names.equals(List.of(listing.names))) {
                replace(path, listing, names);
            }
        }

        private void replace(ProjectPath path, Listing listing, List<String> names) {
            var old = HashMap.<String, Long>newHashMap(listing.names.length);
            for (int index = 0; index < listing.names.length; index++) {
                old.put(listing.names[index], listing.stamps[index]);
            }
            listing.names = names.toArray(String[]::new);
            listing.bytes = (String.join("\0", names) + "\0").getBytes(UTF_8);
            listing.starts = new int[names.size()];
            listing.stamps = new long[names.size()];
            for (int index = 0, at = 0; index < names.size(); index++, at++) {
                var stamp = old.remove(names.get(index));
                listing.stamps[index] = stamp == null ? StatHash.NONE : stamp;
                listing.starts[index] = at;
                while (listing.bytes[at] != 0) {
                    at++;
                }
            }
            old.keySet().forEach(name -> note(path.child(name)));
        }

        private void note(ProjectPath path) {
            if (reports) {
                changed.add(path);
            }
        }

        private void requireRoom(int more) throws IOException {
            if (more > namesLeft) {
                namesLeft = -1;
                throw new IOException("it has too many names");
            }
        }
    }
}
