package io.oriel.check.analysis;

import io.oriel.check.log.EpochKind;

/** Words a data race on a window, and the synchronisation that would cure it. */
final class RaceReport {
    private RaceReport() {}

    /** @param clock the clock of the second access, which the first is not complete for */
    static String of(
            String window, int target, long from, long to, MemoryAccess first, MemoryAccess second, VectorClock clock) {
        return """
            data race on %s, in bytes %d to %d of rank %d
              %s
              %s
              cure: %s.""".formatted(
                        window,
                        from,
                        to - 1,
                        target,
                        describe(first.kind),
                        describe(second.kind),
                        cure(first, second.kind, clock));
    }

    private static String describe(MemoryAccess.Kind kind) {
        return "rank %d: %s, which %s%s"
                .formatted(
                        kind.rank(),
                        kind.site(),
                        kind.writes() ? "writes" : "reads",
                        kind.element() == null ? "" : " atomically, as " + kind.element());
    }

    private static String cure(MemoryAccess earlier, MemoryAccess.Kind second, VectorClock clock) {
        MemoryAccess.Kind first = earlier.kind;
        String order = order(first, second, clock.knows(first.rank(), earlier.tick));
        if (first.element() != null && second.element() != null) {
            return "accumulates exclude each other only with the same "
                    + (first.element() == second.element() ? "element boundaries" : "predefined type")
                    + ". Make them agree, or " + order;
        }
        return order;
    }

    private static String order(MemoryAccess.Kind first, MemoryAccess.Kind second, boolean hasStartedBefore) {
        EpochKind epoch = first.epoch() != null ? first.epoch() : second.epoch();
        if (epoch == null) {
            return "order the two ranks between the accesses, as with a fence, or with sync and a barrier";
        }
        String flush = first.writes()
                ? "flush or unlock. A local flush or a request does not complete it at its target"
                : "flushLocal, flush or unlock";
        return switch (epoch) {
            case FENCE -> "call fence between the two accesses";
            case PSCW ->
                first.epoch() != null && second.epoch() != null
                        ? "put the two operations into different exposure epochs of the target, with its wait and its next post between them"
                        : "make the load or store before the target's post, or after its wait";
            case PASSIVE ->
                first.rank() == second.rank()
                        ? "complete the first access before the second, with " + flush
                        : hasStartedBefore
                                ? "rank %d must complete its access before it synchronises with rank %d, with %s"
                                        .formatted(first.rank(), second.rank(), flush)
                                : "flush the access that should come first and then order the two ranks, as with a barrier, a message or a notification; or make both under locks of which one is exclusive";
        };
    }
}
