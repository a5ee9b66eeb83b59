package dev.belljar.testgen;

/**
 * A case that a model suggests. Only a sandbox ever evaluates it.
 *
 * @param call the text of one Python expression
 */
record SuggestedCase(String function, String call) {
    boolean mentions(String text) {
        return function.contains(text) || call.contains(text);
    }
}
