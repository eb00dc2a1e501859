package io.oriel.window;

import io.oriel.am.WindowMessage;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.PendingSendQueue;
import io.oriel.transport.EndpointTable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a wait in a window's {@code close()} is a deadlock. It follows the wait-for graph backwards. It
 * asks the ranks that wait for this one whom they wait for, then the ranks that wait for those, and so on. It asks all
 * ranks only if one of them waits for any peer. Only a thread that is waiting answers, so a rank that computes or is
 * stopped never counts as deadlocked.
 *
 * <p>A query consists of the tag (1 byte), the round (8) and the window's id (8). An answer consists of the tag (1),
 * the round (8), how long the rank has waited (8), the rank that it waits for (4), whether it has yet to close the
 * window (1), and a rank that waits for it, or else itself (4).
 */
final class CloseDeadlockDetector implements MessageHandler {
    private static final int ROUND = 1;
    private static final int WINDOW = 9;
    private static final int QUERY_BYTES = 17;
    private static final int WAITED = 9;
    private static final int AWAITED = 17;
    private static final int OPEN = 21;
    private static final int WAITER = 22;
    private static final int ANSWER_BYTES = 26;

    /**
     * After a round that finds nothing, the next lasts twice as long. That keeps a long wait cheap, and suits a slow
     * machine.
     */
    private static final long FIRST_ROUND_NANOS = 400_000_000;

    private static final long LONGEST_ROUND_NANOS = 8 * FIRST_ROUND_NANOS;

    /** A wait may be about to end when its rank answers, so one round proves nothing. */
    private static final int ROUNDS_TO_AGREE = 2;

    private record Query(int worldRank, long round, long window, long time) {}

    record Answer(int awaited, boolean open, int waiter) {}

    private final EndpointTable endpoints;
    private final MessagingCore core;
    private final MessageBuffer outgoing =
            new MessageBuffer(ANSWER_BYTES).putByte(0, WindowMessage.DEADLOCK_DETECTION.tag());
    private final AtomicLong rounds = new AtomicLong();
    private final Map<Long, Detection> detections = new ConcurrentHashMap<>();
    private final Set<Query> queries = ConcurrentHashMap.newKeySet();

    /** The windows that this process has yet to close, and the threads that created them. */
    private final Map<Long, Thread> open = new ConcurrentHashMap<>();

    /** The search for a deadlock by one thread that is closing a window. */
    final class Detection implements AutoCloseable {
        private final long window;
        private final BitSet involved = new BitSet();
        private final BitSet unasked = new BitSet();
        private final Map<Integer, Answer> answers = new ConcurrentHashMap<>();
        private long round;
        private long start;
        private long length = FIRST_ROUND_NANOS;
        private int evaluated;
        private int agreeing;

        private Detection(long window) {
            this.window = window;
        }

        /**
         * Takes one step of the search. It returns true if a rank that has yet to close the window cannot go on until
         * this rank does.
         */
        boolean findsDeadlock() {
            core.probes().waitersOutside(window).forEach(this::involve);
            if (involved.isEmpty()) {
                return false;
            }
            if (round == 0) {
                begin();
            } else if (answers.size() > evaluated && evaluate()) {
                if (++agreeing == ROUNDS_TO_AGREE) {
                    return true;
                }
                begin();
            } else if (System.nanoTime() - start > length) {
                agreeing = 0;
                length = Math.min(2 * length, LONGEST_ROUND_NANOS);
                begin();
            }
            for (int worldRank = unasked.nextSetBit(0); worldRank >= 0; worldRank = unasked.nextSetBit(worldRank + 1)) {
                unasked.set(worldRank, !ask(worldRank, round, window));
            }
            return false;
        }

        @Override
        public void close() {
            detections.remove(round);
        }

        private synchronized void begin() {
            detections.remove(round);
            answers.clear();
            evaluated = 0;
            round = rounds.incrementAndGet();
            start = System.nanoTime();
            detections.put(round, this);
            unasked.or(involved);
        }

        /**
         * Accepts an answer only if its wait is older than the round. All accepted waits were then in progress at the
         * same moment.
         */
        private synchronized void onAnswer(int worldRank, long itsRound, long waited, Answer answer) {
            if (itsRound == round && waited >= System.nanoTime() - start) {
                answers.put(worldRank, answer);
            }
        }

        private boolean evaluate() {
            Map<Integer, Answer> known = new HashMap<>(answers);
            evaluated = known.size();
            known.values().forEach(answer -> involve(answer.waiter()));
            if (known.values().stream().anyMatch(Answer::open)
                    && known.values().stream().anyMatch(answer -> answer.awaited() == IdleStrategy.ANY_PEER)) {
                for (int worldRank = 0; worldRank < endpoints.size(); worldRank++) {
                    if (core.detector().hasFinalized(worldRank)) {
                        known.put(worldRank, new Answer(IdleStrategy.ANY_PEER, false, worldRank));
                    } else {
                        involve(worldRank);
                    }
                }
            }
            return isDeadlock(endpoints.selfRank(), endpoints.size(), known);
        }

        private void involve(int worldRank) {
            if (worldRank != endpoints.selfRank() && !involved.get(worldRank)) {
                involved.set(worldRank);
                unasked.set(worldRank);
            }
        }
    }

    CloseDeadlockDetector(MessagingCore core) {
        this.core = core;
        endpoints = core.endpoints();
    }

    /** Notes that the calling thread has created a window. */
    void opened(long window) {
        open.put(window, Thread.currentThread());
    }

    void closed(long window) {
        open.remove(window);
    }

    /** Returns a new search. It sends no query until some rank waits for this one. */
    Detection startDetection(long window) {
        return new Detection(window);
    }

    /**
     * Tells whether a rank that has the window open waits for {@code self}, either through a chain of waits or while no
     * rank runs.
     */
    static boolean isDeadlock(int self, int size, Map<Integer, Answer> answers) {
        BitSet visited = new BitSet();
        for (Answer first : answers.values()) {
            for (Answer next = first.open() ? first : null; next != null; next = answers.get(next.awaited())) {
                if (next.awaited() == self || answers.size() == size - 1) {
                    return true;
                }
                if (next.awaited() == IdleStrategy.ANY_PEER || visited.get(next.awaited())) {
                    break;
                }
                visited.set(next.awaited());
            }
        }
        return false;
    }

    @Override
    public void receive(int worldRank, MessageBuffer message) {
        if (message.length() == QUERY_BYTES) {
            long round = message.getLong(ROUND);
            var query = new Query(worldRank, round, message.getLong(WINDOW), System.nanoTime());
            if (core.detector().hasFinalized(endpoints.selfRank())) {
                answer(query, IdleStrategy.ANY_PEER, Long.MAX_VALUE);
            } else {
                queries.add(query);
            }
        } else {
            long round = message.getLong(ROUND);
            Detection detection = detections.get(round);
            int awaited = message.getInt(AWAITED);
            int waiter = message.getInt(WAITER);
            if (detection != null
                    && (awaited == IdleStrategy.ANY_PEER || isWorldRank(awaited))
                    && isWorldRank(waiter)) {
                var answer = new Answer(awaited, message.getByte(OPEN) != 0, waiter);
                detection.onAnswer(worldRank, round, message.getLong(WAITED), answer);
            }
        }
    }

    @Override
    public void tick() {
        if (!queries.isEmpty()) {
            long now = System.nanoTime();
            queries.removeIf(query -> now - query.time() > LONGEST_ROUND_NANOS);
        }
    }

    @Override
    public void onStall(int awaited, long waited) {
        if (queries.isEmpty()) {
            return;
        }
        for (Query query : List.copyOf(queries)) {
            if (mayAnswerFor(open.get(query.window())) && queries.remove(query)) {
                answer(query, awaited, waited);
            }
        }
    }

    /**
     * Tells whether this thread's wait may stand for its rank. It may not while the window's creator is running,
     * because that thread can still close the window.
     */
    private static boolean mayAnswerFor(@Nullable Thread creator) {
        return creator == null
                || creator.equals(Thread.currentThread())
                || (creator.getState() != Thread.State.RUNNABLE && creator.getState() != Thread.State.TIMED_WAITING);
    }

    private synchronized boolean ask(int worldRank, long round, long window) {

        outgoing.putLong(ROUND, round);
        outgoing.putLong(WINDOW, window);
        return send(worldRank, QUERY_BYTES);
    }

    /** Answers a query. An answer that finds no room is dropped, because the next round asks again. */
    private synchronized void answer(Query query, int awaited, long waited) {

        outgoing.putLong(ROUND, query.round());
        outgoing.putLong(WAITED, waited);
        outgoing.putInt(AWAITED, awaited);
        outgoing.putByte(OPEN, (byte) (open.containsKey(query.window()) ? 1 : 0));
        // Any one of the waiters will do. If it matters which, a later round names another.
        List<Integer> waiters = core.probes().waitersOutside(query.window());
        outgoing.putInt(
                WAITER,
                waiters.isEmpty()
                        ? endpoints.selfRank()
                        : waiters.get(ThreadLocalRandom.current().nextInt(waiters.size())));
        send(query.worldRank(), ANSWER_BYTES);
    }

    private boolean isWorldRank(int number) {
        return number >= 0 && number < endpoints.size();
    }

    private boolean send(int worldRank, int length) {
        PendingSendQueue queue = core.progress().queueTo(worldRank);
        boolean sent = queue.trySend(outgoing, length);
        queue.wakePeer();
        return sent;
    }
}
