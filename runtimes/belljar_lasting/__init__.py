"""The helpers of a sandbox that lasts. Each is a fork of the supervisor, with no more rights than the code has."""
