package dev.belljar.packages;

import java.io.IOException;

/** Why a request gets no package. The message is for the sandbox and its caller, so it has no upstream's address. */
public final class PackageRefusal extends IOException {
    private static final long serialVersionUID = 1;

    private final int status;

    PackageRefusal(int status, String message) {
        super(message);
        this.status = status;
    }

    public int status() {
        return status;
    }
}
