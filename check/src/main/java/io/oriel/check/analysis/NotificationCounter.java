package io.oriel.check.analysis;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The notifications to one counter that its owner does not yet know to have arrived. A count does not say whose they are, so a notification is known
 * only once the count is too high to have been reached without it.
 */
final class NotificationCounter {
    private static final int MAX_PENDING = 1 << 18;

    private record Notification(Timestamp sent, Completion operations) {}

    private final VectorClock owner;
    private final Findings findings;
    private final Map<Integer, List<Notification>> bySender = new HashMap<>();
    private long sent;
    private long delivered;
    private long known;

    NotificationCounter(VectorClock owner, Findings findings) {
        this.owner = owner;
        this.findings = findings;
    }

    void add(Timestamp moment, Completion operations) {
        bySender.computeIfAbsent(moment.rank(), _ -> new ArrayList<>()).add(new Notification(moment, operations));
        if (++sent - delivered > MAX_PENDING) {
            findings.noteDroppedHistory();
            bySender.values().forEach(pending -> deliver(pending, pending.size() / 2));
        }
    }

    void reach(long value) {
        known = Math.max(known, value);
        for (List<Notification> pending : bySender.values()) {
            int count = known >= sent ? pending.size() : 0;
            while (count < pending.size()
                    && delivered + count + mayPrecede(pending.get(count).sent()) < known) {
                count++;
            }
            deliver(pending, count);
        }
    }

    /** Counts the other senders' pending notifications that were not sent after a moment. */
    private long mayPrecede(Timestamp moment) {
        long count = 0;
        for (Map.Entry<Integer, List<Notification>> sender : bySender.entrySet()) {
            int low = 0;
            for (int high = sender.getKey() == moment.rank()
                            ? 0
                            : sender.getValue().size();
                    low < high; ) {
                int middle = (low + high) >>> 1;
                if (sender.getValue().get(middle).sent().isAfter(moment)) {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            count += low;
        }
        return count;
    }

    private void deliver(List<Notification> pending, int count) {
        if (count > 0) {
            owner.acquire(pending.get(count - 1).sent());
            pending.subList(0, count)
                    .forEach(notification -> notification.operations().happen(owner));
            pending.subList(0, count).clear();
            delivered += count;
        }
    }
}
