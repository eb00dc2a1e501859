package io.oriel.window;

import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.WaitForProbes;
import io.oriel.transport.EndpointTable;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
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
 * Finds out whether a wait in a window's {@code close()} is a deadlock. It asks those who wait for this process whom they
 * wait for, then those who wait for them, and everyone only if one waits for anyone. Only a thread that is waiting
 * answers, so a process that computes or is stopped never counts as stuck.
 *
 * <p>A question is: tag (1), round (8), window (8). An answer is: tag (1), round (8), how long it has waited (8), for
 * which process (4), whether it has yet to close the window (1), a process that waits for it, or else itself (4).
 */
public final class CloseDeadlockDetector implements MessageHandler {
    private static final int ROUND = 1;
    private static final int WINDOW = 9;
    private static final int QUESTION_BYTES = 17;
    private static final int WAITED = 9;
    private static final int AWAITED = 17;
    private static final int OPEN = 21;
    private static final int WAITER = 22;
    private static final int ANSWER_BYTES = 26;

    /** Each round that finds nothing lasts twice as long, which spares a long wait and suits a slow machine. */
    private static final long FIRST_ROUND_NANOS = 400_000_000;

    private static final long LONGEST_ROUND_NANOS = 8 * FIRST_ROUND_NANOS;

    /** A wait may be about to end as it answers, so one round proves nothing. */
    private static final int ROUNDS_TO_AGREE = 2;

    private record Question(int worldRank, long round, long window, long time) {}

    record Answer(int awaited, boolean open, int waiter) {}

    private final EndpointTable endpoints;
    private final WaitForProbes watch;
    private final MemorySegment message = Arena.ofAuto().allocate(ANSWER_BYTES);
    private final AtomicLong rounds = new AtomicLong();
    private final Map<Long, Inquiry> inquiries = new ConcurrentHashMap<>();
    private final Set<Question> questions = ConcurrentHashMap.newKeySet();

    /** The windows that this process has yet to close, and the threads that created them. */
    private final Map<Long, Thread> open = new ConcurrentHashMap<>();

    /** One thread's questions about one window. */
    public final class Inquiry implements AutoCloseable {
        private final long window;
        private final BitSet involved = new BitSet();
        private final BitSet unasked = new BitSet();
        private final Map<Integer, Answer> answers = new ConcurrentHashMap<>();
        private long round;
        private long start;
        private long length = FIRST_ROUND_NANOS;
        private int judged;
        private int agreeing;

        private Inquiry(long window) {
            this.window = window;
        }

        /** Takes a step, and tells whether a rank that has yet to close the window cannot go on until this one does. */
        public boolean findsDeadlock() {
            watch.nudgers(window).forEach(this::involve);
            if (involved.isEmpty()) {
                return false;
            }
            if (round == 0) {
                begin();
            } else if (answers.size() > judged && judge()) {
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
            inquiries.remove(round);
        }

        private synchronized void begin() {
            inquiries.remove(round);
            answers.clear();
            judged = 0;
            round = rounds.incrementAndGet();
            start = System.nanoTime();
            inquiries.put(round, this);
            unasked.or(involved);
        }

        /** Takes only waits that are older than the round: then there was a moment at which all of them waited. */
        private synchronized void hear(int worldRank, long itsRound, long waited, Answer answer) {
            if (itsRound == round && waited >= System.nanoTime() - start) {
                answers.put(worldRank, answer);
            }
        }

        private boolean judge() {
            Map<Integer, Answer> heard = new HashMap<>(answers);
            judged = heard.size();
            heard.values().forEach(answer -> involve(answer.waiter()));
            if (heard.values().stream().anyMatch(Answer::open)
                    && heard.values().stream().anyMatch(answer -> answer.awaited() == IdleStrategy.ANY_PEER)) {
                for (int worldRank = 0; worldRank < endpoints.size(); worldRank++) {
                    if (watch.hasLeft(worldRank)) {
                        heard.put(worldRank, new Answer(IdleStrategy.ANY_PEER, false, worldRank));
                    } else {
                        involve(worldRank);
                    }
                }
            }
            return isDeadlock(endpoints.selfRank(), endpoints.size(), heard);
        }

        private void involve(int worldRank) {
            if (worldRank != endpoints.selfRank() && !involved.get(worldRank)) {
                involved.set(worldRank);
                unasked.set(worldRank);
            }
        }
    }

    public CloseDeadlockDetector(EndpointTable endpoints, WaitForProbes watch) {
        this.endpoints = endpoints;
        this.watch = watch;
    }

    /** Notes that the calling thread has created a window. */
    public void opened(long window) {
        open.put(window, Thread.currentThread());
    }

    public void closed(long window) {
        open.remove(window);
    }

    /** Returns an inquiry that asks nothing until a process waits for this one. */
    public Inquiry inquire(long window) {
        return new Inquiry(window);
    }

    /** Tells whether a process with the window open waits for {@code self} through a chain, or while nobody runs. */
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
    public void receive(int worldRank, long address, int length) {
        if (length == QUESTION_BYTES) {
            long round = UnsafeMemory.getLong(address + ROUND);
            var question = new Question(worldRank, round, UnsafeMemory.getLong(address + WINDOW), System.nanoTime());
            if (watch.hasLeft(endpoints.selfRank())) {
                answer(question, IdleStrategy.ANY_PEER, Long.MAX_VALUE);
            } else {
                questions.add(question);
            }
        } else if (length == ANSWER_BYTES) {
            long round = UnsafeMemory.getLong(address + ROUND);
            Inquiry inquiry = inquiries.get(round);
            int awaited = UnsafeMemory.getInt(address + AWAITED);
            int waiter = UnsafeMemory.getInt(address + WAITER);
            if (inquiry != null && (awaited == IdleStrategy.ANY_PEER || isProcess(awaited)) && isProcess(waiter)) {
                var answer = new Answer(awaited, UnsafeMemory.getByte(address + OPEN) != 0, waiter);
                inquiry.hear(worldRank, round, UnsafeMemory.getLong(address + WAITED), answer);
            }
        }
    }

    @Override
    public void tick() {
        if (!questions.isEmpty()) {
            long now = System.nanoTime();
            questions.removeIf(question -> now - question.time() > LONGEST_ROUND_NANOS);
        }
    }

    /** Called once a tick by a thread that waits for the program of a process, or of anyone. */
    public void stalled(int awaited, long waited) {
        if (questions.isEmpty()) {
            return;
        }
        for (Question question : List.copyOf(questions)) {
            if (speaksFor(open.get(question.window())) && questions.remove(question)) {
                answer(question, awaited, waited);
            }
        }
    }

    /** While a window's creator works, another thread's wait, such as a listener's, will not keep it from closing. */
    private static boolean speaksFor(@Nullable Thread creator) {
        return creator == null
                || creator.equals(Thread.currentThread())
                || (creator.getState() != Thread.State.RUNNABLE && creator.getState() != Thread.State.TIMED_WAITING);
    }

    private synchronized boolean ask(int worldRank, long round, long window) {
        long at = message.address();
        UnsafeMemory.putByte(at, Id.CENSUS.tag());
        UnsafeMemory.putLong(at + ROUND, round);
        UnsafeMemory.putLong(at + WINDOW, window);
        return send(worldRank, QUESTION_BYTES);
    }

    /** An answer that finds no room is dropped: the next round asks again. */
    private synchronized void answer(Question question, int awaited, long waited) {
        long at = message.address();
        UnsafeMemory.putByte(at, Id.CENSUS.tag());
        UnsafeMemory.putLong(at + ROUND, question.round());
        UnsafeMemory.putLong(at + WAITED, waited);
        UnsafeMemory.putInt(at + AWAITED, awaited);
        UnsafeMemory.putByte(at + OPEN, (byte) (open.containsKey(question.window()) ? 1 : 0));
        // Any will do: if it matters which, a later round names another.
        List<Integer> waiters = watch.nudgers(question.window());
        UnsafeMemory.putInt(
                at + WAITER,
                waiters.isEmpty()
                        ? endpoints.selfRank()
                        : waiters.get(ThreadLocalRandom.current().nextInt(waiters.size())));
        send(question.worldRank(), ANSWER_BYTES);
    }

    private boolean isProcess(int number) {
        return number >= 0 && number < endpoints.size();
    }

    private boolean send(int worldRank, int length) {
        boolean sent = endpoints.get(worldRank).trySend(message.address(), length);
        endpoints.get(worldRank).wakePeer();
        return sent;
    }
}
