package dev.belljar.sandbox.linux;

/** The ways to start a native sandbox, best first. The policy is the same in each, but for what BARE cannot do. */
enum Start {
    /** Forked from a template. Needs nested user namespaces. */
    FORKED,
    /** By its own bubblewrap, which leaves the guest the capabilities to mount its scratch folders. */
    SEPARATE,
    /** By its own bubblewrap, which mounts everything: for systems that deny capabilities to bubblewrap's children. */
    BARE
}
