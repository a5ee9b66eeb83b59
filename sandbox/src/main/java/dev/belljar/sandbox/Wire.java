package dev.belljar.sandbox;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Frames over a guest's stream. One thread receives; any may send. */
final class Wire {
    private final InputStream in;
    private final OutputStream out;

    Wire(InputStream fromGuest, OutputStream toGuest) {
        this.in = new BufferedInputStream(fromGuest);
        this.out = new BufferedOutputStream(toGuest);
    }

    Frame receive() throws IOException {
        return Frame.read(in);
    }

    /** Small frames leave in one write, so that the supervisor wakes once. */
    synchronized void send(List<Frame> frames) throws IOException {
        for (var frame : frames) {
            frame.writeTo(out);
        }
        out.flush();
    }

    /** Sends whole frames that the caller has laid end to end. */
    synchronized void sendPacked(byte[] frames, int length) throws IOException {
        out.write(frames, 0, length);
        out.flush();
    }

    static List<Frame> split(Frame.Kind kind, byte[] bytes) {
        var frames = new ArrayList<Frame>();
        for (int start = 0; start < bytes.length; start += Frame.MAX_PAYLOAD) {
            frames.add(new Frame(
                    kind, Arrays.copyOfRange(bytes, start, Math.min(bytes.length, start + Frame.MAX_PAYLOAD))));
        }
        return frames;
    }
}
