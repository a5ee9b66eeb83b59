"""The parts of bench/generate-tests. `judge`, `faults` and `rival` are programs that run in a sandbox."""
