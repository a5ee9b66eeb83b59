package dev.belljar.testgen;

import dev.belljar.core.Doc;
import java.util.List;

/** A module of tests that passed in a sandbox. */
public record GeneratedTests(
        @Doc("A pytest module, ready to save at the project's root.")
        String testCode,

        @Doc("How many tests it has.") int tests,

        @Doc("The share of the functions' branches that these tests take, from 0 to 1, as measured.")
        double branchCoverage,

        @Doc("The share of deliberate faults in those functions that these tests catch, from 0 to 1, as measured.")
        double mutationScore,

        @Doc("Sentences about suspected bugs, and about functions that got fewer or weak tests.")
        List<String> warnings,

        @Doc("Names the run that made them.") String runId) {}
