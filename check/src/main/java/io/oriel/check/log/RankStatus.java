package io.oriel.check.log;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What a rank is waiting for, which it logs several times a second.
 *
 * @param waits changes whenever one of the rank's waits ends or begins
 * @param millis how long its newest wait is known to have lasted
 * @param peers the ranks that can end one of its waits other than for a lock, with {@link LogEvent#ANY} if any can
 */
public record RankStatus(
        State state, long waits, long millis, List<Integer> peers, List<WantedLock> locks, String description) {
    /** A lock that a thread waits for. Its target may be {@link LogEvent#ANY}. */
    public record WantedLock(long window, int target, boolean isExclusive) {}

    public enum State {
        RUNNING,
        /** A thread waits for other ranks, but another thread may yet make a call. */
        PARTLY_BLOCKED,
        BLOCKED,
        CLOSED
    }

    public static final RankStatus RUNNING = new RankStatus(State.RUNNING, 0, 0, List.of(), List.of(), "");
    public static final RankStatus CLOSED =
            new RankStatus(State.CLOSED, 0, 0, List.of(), List.of(), "has closed the job");

    public static RankStatus read(LogReader in) {
        State state = State.values()[in.nextInt()];
        long waits = in.next();
        long millis = in.next();
        List<Integer> peers = IntStream.of(in.nextInts()).boxed().toList();
        List<WantedLock> locks = new ArrayList<>();
        for (int left = in.nextInt(); left > 0; left--) {
            locks.add(new WantedLock(in.next(), in.nextInt(), in.nextFlag()));
        }
        return new RankStatus(state, waits, millis, peers, locks, in.nextText());
    }

    public void write(LogWriter out) {
        out.add(LogEvent.STATUS)
                .add(state)
                .add(waits)
                .add(millis)
                .add(peers.stream().mapToInt(Integer::intValue).toArray())
                .add(locks.size());
        locks.forEach(lock -> out.add(lock.window()).add(lock.target()).add(lock.isExclusive()));
        out.add(description);
    }
}
