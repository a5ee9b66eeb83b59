package dev.belljar.upkeep;

/** Hears, one at a time and in whole sentences, what a backup, a restore or a check comes upon. */
public interface Findings {
    /** Something stored is not as it should be. */
    void damage(String sentences);

    /** Something that the operator should know, and that is no damage. */
    void note(String sentences);
}
