package dev.belljar.run;

import dev.belljar.core.Cancellation;
import dev.belljar.workspace.checkout.Checkout;
import dev.belljar.workspace.path.ProjectPath;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Lines up the runs that another call has overtaken, so that each is repeated on what the one before it left. A run that
 * would overtake one of them again joins the line too.
 */
final class ConflictRetries {
    /** The line is this process's own, so file tools and other replicas can still overtake a run again and again. */
    private static final int MOST = 10;

    private final List<Turn> line = new ArrayList<>();

    /** @param isPossible whether nothing of the run has left its sandbox */
    Turn turn(String project, BooleanSupplier isPossible) {
        return new Turn(project, isPossible);
    }

    /** One call's, for all its attempts. */
    final class Turn implements AutoCloseable {
        private final String project;
        private final BooleanSupplier isPossible;
        private final Set<ProjectPath> claimed = new HashSet<>();
        private int repeats;

        private Turn(String project, BooleanSupplier isPossible) {
            this.project = project;
            this.isPossible = isPossible;
        }

        boolean canRepeat() {
            return repeats < MOST && isPossible.getAsBoolean();
        }

        /** Call it before the commit. */
        void giveWay(Set<ProjectPath> edited) {
            if (repeats == 0 && isBehind(edited) && canRepeat()) {
                throw new Checkout.Overtaken(edited);
            }
        }

        /** Returns once no run ahead of it in the line edits these paths. */
        void await(Set<ProjectPath> edited, Cancellation cancellation) {
            try (var _ = cancellation.onCancel(ConflictRetries.this::wake)) {
                synchronized (line) {
                    if (repeats++ == 0) {
                        line.add(this);
                    }
                    claimed.addAll(edited);
                    while (isBehind(claimed) && !cancellation.isCancelled()) {
                        line.wait();
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                cancellation.cancel();
            }
        }

        private boolean isBehind(Set<ProjectPath> paths) {
            synchronized (line) {
                return line.subList(0, repeats == 0 ? line.size() : line.indexOf(this)).stream()
                        .anyMatch(
                                ahead -> ahead.project.equals(project) && !Collections.disjoint(ahead.claimed, paths));
            }
        }

        @Override
        public void close() {
            if (repeats > 0) {
                synchronized (line) {
                    line.remove(this);
                    line.notifyAll();
                }
            }
        }
    }

    private void wake() {
        synchronized (line) {
            line.notifyAll();
        }
    }
}
