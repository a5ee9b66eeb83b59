"""The kinds of frame, for the guest and for the host: Frame.java reads the numbers from this file.

A frame is a kind, a stream's number, a length, and a payload of bytes or JSON. The host opens each stream.
"""

# To a guest that is starting, on stream 0.
IDENTIFY = 1  # Native only: send a pidfd for yourself.
LOAD = 2  # Source files to import.
TEMPLATE = 3  # Native only: become a template. READY follows each library, and the last.
SETUP = 4  # Confine yourself, check that it holds, and start the worker. READY follows.

# These open a stream.
EXPIRE = 7  # End the sandbox after so many seconds, unless this stream is closed first.
ACCEPT = 8  # The code's next connection to the tunnel's port. READY follows, then DATA. SETTLE ends it.
LIST = 9  # DONE follows, with some of the files in a folder.
RUN = 10  # For the worker: DATA and CODE, then START. ENDED ends it.
SPAWN = 11  # Start a process. READY follows with its id, and ENDED ends it.
CONNECT = 12  # A byte channel to a port on the sandbox's loopback. READY or FAILED follows, then DATA.
BATCH = 13  # Files to stage, up to SETTLE. REMOVED follows for each that was displaced or left out, then DONE.
COLLECT = 14  # Report how the working directory differs from what was staged, up to COLLECTED.
TAKE = 15  # Hand over a folder's files in the same way, and remove them.
RESET = 16  # Remove all that is not as it is known. REMOVED follows for each that is missing, then DONE.
MEASURE = 17  # DONE follows, with the CPU time so far and the number of runnable threads.
FREEZE = 18  # Stop all processes, and keep them stopped. DONE or FAILED follows.
THAW = 19

# From the host, on an open stream.
CODE = 20
START = 21
KILL = 22  # End the worker's program and all that it started, or roll its cell back.
SIGNAL = 23
RESIZE = 24
STAGE = 25  # A file. Its DATA follows, then STAGED.
STAGED = 26  # The file's SHA-256; empty if it is withdrawn.
STAGE_ENTRY = 27  # A folder, a link, or the mode and time of a known file.
UNSTAGE = 28
SETTLE = 29
CLOSE = 30  # The host has no more use for the stream. DONE follows, to wake a thread that still waits for a frame.

# Either way.
DATA = 40  # Empty at the end of a stdin or a channel.
CREDIT = 41  # So many more bytes may be sent.

# To the host.
READY = 50
STDOUT = 51
STDERR = 52
REPLY = 53  # An interpreter's answer, which the supervisor has not read.
EXITED = 54  # The process has ended, but others keep its stream open.
CHANGED = 55  # A new or changed file. Its DATA follows.
ENTRY = 56  # A new or changed folder or link, or a file with only another mode or time.
REMOVED = 58
SKIPPED = 59

# These end a stream.
ENDED = 70
COLLECTED = 71
DONE = 72
FAILED = 73  # On stream 0, the guest's last words.

MAX_PAYLOAD = 1048576
# How many bytes may be on their way on one stream, each way. A frame counts its payload and FRAME_COST.
WINDOW = 262144
FRAME_COST = 64
