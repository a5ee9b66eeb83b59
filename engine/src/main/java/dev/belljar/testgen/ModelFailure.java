package dev.belljar.testgen;

/** Why a model was of no help. It holds nothing that the endpoint sent, since endpoints quote the keys they refuse. */
final class ModelFailure extends Exception {
    private static final long serialVersionUID = 1;

    /** The clause follows "The model". */
    ModelFailure(String clause) {
        super(clause);
    }
}
