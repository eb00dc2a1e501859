package io.oriel.accumulate;

import io.oriel.datatype.layout.LayoutZipper;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Atomics;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import io.oriel.progress.IdleStrategy;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;

/**
 * Updates a window's elements in memory that this process can address, so that all updates to one element exclude each
 * other, whichever rank of the node makes them. Any thread may call it.
 *
 * <p>Runs, and every type but aligned 32- and 64-bit integers, take the target's accumulate lock and use plain kernels.
 * A single such integer is one CPU atomic and takes no lock: it only shows its {@link ReaderIndicator} and looks that the lock
 * is free. A run of such integers waits for the singles that are present, unless the window's {@link AtomicityMode} makes
 * every one of them a CPU atomic.
 *
 * <p>A target is given by its rank and the address of its control block.
 */
public final class LocalAccumulator {
    /** Up to this many integers go one by one, which is quicker than waiting for every rank's singles. */
    private static final int FEW_WORDS = 4;

    private final ReaderIndicator singles;
    private final IdleStrategy waiting;

    private final boolean wordsTakeNoLock;

    public LocalAccumulator(AtomicityMode policy, ReaderIndicator singles, IdleStrategy waiting) {
        this.wordsTakeNoLock = policy.wordsTakeNoLock();
        this.singles = singles;
        this.waiting = waiting;
    }

    /** Updates one element of a scalar type with an operation that is valid for it, and returns the old bits. */
    public long fetchAndOp(int rank, long control, PredefinedType type, Op op, long address, long operand) {
        if (!isAtomic(type, address)) {
            return fetchAndOpLocked(control, type, op, address, operand);
        }
        if (wordsTakeNoLock) {
            return Atomics.fetchAndOp(type, op, address, operand);
        }
        long ticket = admitSingle(rank, control);
        long old = Atomics.fetchAndOp(type, op, address, operand);
        ReaderIndicator.exit(ticket);
        return old;
    }

    /** Swaps one integer, boolean or byte if it is as expected, and returns the old bits. All are sign-extended. */
    public long compareAndSwap(int rank, long control, PredefinedType type, long address, long expected, long value) {
        if (!isAtomic(type, address)) {
            return compareAndSwapLocked(control, type, address, expected, value);
        }
        if (wordsTakeNoLock) {
            return Atomics.compareAndSwap(type, address, expected, value);
        }
        long ticket = admitSingle(rank, control);
        long old = Atomics.compareAndSwap(type, address, expected, value);
        ReaderIndicator.exit(ticket);
        return old;
    }

    /**
     * Combines one run of native elements, if it is long enough for a kernel and short enough for one turn at the lock.
     * Otherwise it returns false, and a {@link LayoutAccumulator} has to.
     */
    public boolean tryRun(int rank, long control, PredefinedType type, Kernel kernel, long from, long to, long bytes) {
        if (bytes > LayoutAccumulator.TURN_BYTES || goesWordByWord(type, bytes)) {
            return false;
        }
        beginRun(rank, control, type);
        try {
            LayoutZipper.applyApart(kernel, from, 0, to, 0, bytes, 1);
            return true;
        } finally {
            endRun(control);
        }
    }

    /** Tells whether elements that start at an address are updated by the CPU's atomics, and not under the lock. */
    public boolean usesAtomics(PredefinedType type, long address, long bytes) {
        return isAtomic(type, address) && goesWordByWord(type, bytes);
    }

    /** Updates a run of words by one atomic each, if that is all they need; otherwise returns false. */
    boolean tryWords(PredefinedType type, Op op, long from, long to, long bytes) {
        if (!wordsTakeNoLock || !isAtomic(type, to) || op == Op.NO_OP) {
            return false;
        }
        Atomics.apply(type, op, from, to, bytes);
        return true;
    }

    boolean goesWordByWord(PredefinedType type, long bytes) {
        return type.isWord() && (wordsTakeNoLock || bytes <= (long) FEW_WORDS * type.span());
    }

    /** Keeps every other update of the type out of the target, until {@link #endRun}. */
    void beginRun(int rank, long control, PredefinedType type) {
        lock(control);
        if (type.isWord()) {
            singles.drain(tag(rank));
        }
    }

    void endRun(long control) {
        unlock(control);
    }

    private static boolean isAtomic(PredefinedType type, long address) {
        return type.isWord() && (address & (type.span() - 1)) == 0;
    }

    /** Returns a word to clear afterwards: a presence slot, or behind a run the lock, lest runs starve singles. */
    private long admitSingle(int rank, long control) {
        long slot = singles.enter(tag(rank));
        if (UnsafeMemory.getLongVolatile(control + WindowStateLayout.ACCUMULATE_LOCK) == 0) {
            return slot;
        }
        ReaderIndicator.exit(slot);
        lock(control);
        return control + WindowStateLayout.ACCUMULATE_LOCK;
    }

    private long fetchAndOpLocked(long control, PredefinedType type, Op op, long address, long operand) {
        Kernel kernel = Kernels.of(type, op);
        lock(control);
        long old = UnsafeMemory.getBits(address, type.span());
        if (op != Op.NO_OP) {
            UnsafeMemory.putBits(address, type.span(), kernel.combine(old, operand));
        }
        unlock(control);
        return old;
    }

    private long compareAndSwapLocked(long control, PredefinedType type, long address, long expected, long value) {
        lock(control);
        long old = UnsafeMemory.getBits(address, type.span());
        if (old == expected) {
            UnsafeMemory.putBits(address, type.span(), value);
        }
        unlock(control);
        return old;
    }

    private void lock(long control) {
        if (UnsafeMemory.compareAndExchangeLong(control + WindowStateLayout.ACCUMULATE_LOCK, 0, 1) != 0) {
            lockContended(control + WindowStateLayout.ACCUMULATE_LOCK);
        }
    }

    /** The holder may be descheduled or in a garbage collection, so this must not only spin. */
    private void lockContended(long word) {
        long wait = 0;
        while (UnsafeMemory.getLongVolatile(word) != 0 || UnsafeMemory.compareAndExchangeLong(word, 0, 1) != 0) {
            wait = waiting.pauseBriefly(wait);
        }
    }

    private static void unlock(long control) {
        UnsafeMemory.putLongRelease(control + WindowStateLayout.ACCUMULATE_LOCK, 0);
    }

    private static long tag(int rank) {
        return rank + 1L;
    }
}
