package dev.belljar.sandbox;

/**
 * What a sandbox asks of the machine's cores.
 *
 * @param cpuNanos its CPU time so far
 * @param runnable how many of its threads run or wait to, up to the number of cores
 */
public record Load(long cpuNanos, int runnable) {}
