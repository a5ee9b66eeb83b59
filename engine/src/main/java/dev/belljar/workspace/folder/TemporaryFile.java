package dev.belljar.workspace.folder;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.Mode;
import dev.belljar.core.Sha256;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.host.NativeFolder;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A version beside its target in a real folder. At no time can anyone open it who could not once it is in place. */
record TemporaryFile(HostFolder folder, ProjectPath path) {
    private static final Mode PRIVATE = new Mode(0600);

    /** They grant privileges to the old content, or vouch for it. */
    private static final Set<String> NOT_INHERITED = Set.of("security.capability", "security.ima", "security.evm");

    private static final int ACL_HEADER = 4;
    private static final int ACL_ENTRY = 8;
    private static final int ACL_MASK = 0x10;
    private static final int ACL_OTHER = 0x20;

    static TemporaryFile beside(ProjectPath target, HostFolder folder) {
        return new TemporaryFile(folder, target.parent().child(FolderRules.temporaryName(target)));
    }

    /**
     * Writes it, and returns once it is on disk.
     *
     * @param replaced the file whose owner, group and extended attributes it must get
     * @param moved else one that it was probably moved from, which lends them as far as it can
     */
    void fill(SeekableByteChannel bytes, Node content, Optional<ProjectPath> replaced, Optional<ProjectPath> moved)
            throws IOException {
        var model = replaced.or(() -> moved);
        boolean byUmask = !content.modeIsExact() && model.isEmpty();
        var first = PosixFilePermissions.asFileAttribute((byUmask ? content.mode() : PRIVATE).permissions());
        var digest = Sha256.start();
        try (var target = (FileChannel) folder.enter(path.parent())
                .newByteChannel(HostFolder.name(path), Set.of(CREATE_NEW, WRITE, NOFOLLOW_LINKS), first)) {
            new DigestInputStream(Channels.newInputStream(bytes), digest).transferTo(Channels.newOutputStream(target));
            if (!Sha256.finish(digest).equals(content.sha256())) {
                throw new Obstacle.Met(Obstacle.forbidden("the version's stored content is damaged"));
            }
            var mode = content.mode();
            if (model.isEmpty()) {
                folder.giveToOwner(path);
            } else {
                var old = folder.requireFile(model.get());
                mode = content.over(Optional.of(content.with(HostFolder.mode(old))))
                        .mode();
                if (!takeOwner(old, replaced.isPresent()) || !takeAttributes(model.get())) {
                    if (replaced.isPresent()) {
                        throw new Obstacle.Met(Obstacle.forbidden("its owner, group or ACL could not be kept"));
                    }
                    // Its group is another, and gets no more than everyone.
                    mode = mode.and(new Mode(0707 | (mode.bits() << 3)));
                }
            }
            if (!byUmask) {
                HostFolder.setMode(folder.enter(path.parent()), HostFolder.name(path), mode);
            }
            setTime(content);
            target.force(true);
        }
    }

    /** Makes it a link that is to lie at the other path. */
    void link(Node link, ProjectPath place) throws IOException {
        if (SymlinkPolicy.couldLeadOut(place, link.content())) {
            throw new Obstacle.Met(Obstacle.forbidden("it is a link that could lead out of the folder"));
        }
        try (var parent = folder.natively(path.parent())) {
            parent.makeLink(path.name(), link.content());
        }
        folder.giveToOwner(path);
        setTime(link);
    }

    private void setTime(Node node) {
        try {
            folder.setTime(path, node.modified());
        } catch (IOException someFileSystemsKeepTheirOwn) {
            return;
        }
    }

    boolean exists() throws IOException {
        return folder.stat(path).isPresent();
    }

    void remove() throws IOException {
        try {
            folder.enter(path.parent()).deleteFile(HostFolder.name(path));
        } catch (NoSuchFileException e) {
            return;
        }
    }

    /** Returns false if it could not get the group, or an owner that it must have. */
    private boolean takeOwner(PosixFileAttributes old, boolean needsOwner) throws IOException {
        var attributes = HostFolder.attributes(folder.enter(path.parent()), HostFolder.name(path));
        var made = attributes.readAttributes();
        boolean hasGroup = made.group().equals(old.group());
        try {
            if (!hasGroup) {
                attributes.setGroup(old.group());
                hasGroup = true;
            }
            if (!made.owner().equals(old.owner())) {
                attributes.setOwner(old.owner());
            }
            return true;
        } catch (IOException e) {
            return hasGroup && !needsOwner;
        }
    }

    /** Returns whether it got the ACL, without which the mode's middle bits would go to the whole group. */
    private boolean takeAttributes(ProjectPath from) throws IOException {
        Map<String, byte[]> attributes;
        try (var source = folder.natively(from.parent())) {
            attributes = source.attributes(from.name());
        }
        attributes.keySet().removeAll(NOT_INHERITED);
        byte[] acl = attributes.remove(NativeFolder.ACL);
        try (var parent = folder.natively(path.parent())) {
            attributes.forEach((key, value) -> {
                var _ = parent.setAttribute(path.name(), key, value);
            });
            if (acl == null) {
                parent.removeAttribute(path.name(), NativeFolder.ACL);
            }
            return acl == null || parent.setAttribute(path.name(), NativeFolder.ACL, closed(acl));
        }
    }

    /** Setting an ACL sets the mode too, so the two entries that the final mode will fill are left empty. */
    private static byte[] closed(byte[] acl) {
        for (int at = ACL_HEADER; at + ACL_ENTRY <= acl.length; at += ACL_ENTRY) {
            if (acl[at] == ACL_MASK || acl[at] == ACL_OTHER) {
                acl[at + 2] = 0;
            }
        }
        return acl;
    }
}
