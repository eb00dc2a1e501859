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
    private static final int FEW_ELEMENTS = 4;

    private final ReaderIndicator atomicReaders;
    private final IdleStrategy idleStrategy;

    private final boolean integersAreLockFree;

    public LocalAccumulator(AtomicityMode mode, ReaderIndicator singles, IdleStrategy idleStrategy) {
        this.integersAreLockFree = mode.integersAreLockFree();
        this.atomicReaders = singles;
        this.idleStrategy = idleStrategy;
    }

    /** Updates one element of a scalar type with an operation that is valid for it, and returns the old bits. */
    public long fetchAndOp(int rank, long stateAddress, PredefinedType type, Op op, long address, long operand) {
        if (!isAtomic(type, address)) {
            return fetchAndOpLocked(stateAddress, type, op, address, operand);
        }
        if (integersAreLockFree) {
            return Atomics.fetchAndOp(type, op, address, operand);
        }
        long ticket = enterAtomic(rank, stateAddress);
        long old = Atomics.fetchAndOp(type, op, address, operand);
        ReaderIndicator.exit(ticket);
        return old;
    }

    /** Swaps one integer, boolean or byte if it is as expected, and returns the old bits. All are sign-extended. */
    public long compareAndSwap(
            int rank, long stateAddress, PredefinedType type, long address, long expected, long value) {
        if (!isAtomic(type, address)) {
            return compareAndSwapLocked(stateAddress, type, address, expected, value);
        }
        if (integersAreLockFree) {
            return Atomics.compareAndSwap(type, address, expected, value);
        }
        long ticket = enterAtomic(rank, stateAddress);
        long old = Atomics.compareAndSwap(type, address, expected, value);
        ReaderIndicator.exit(ticket);
        return old;
    }

    /**
     * Combines one run of native elements, if it is long enough for a kernel and short enough for one turn at the lock.
     * Otherwise it returns false, and a {@link LayoutAccumulator} has to.
     */
    public boolean tryContiguous(
            int rank, long stateAddress, PredefinedType type, Kernel kernel, long from, long to, long bytes) {
        if (bytes > LayoutAccumulator.MAX_LOCKED_BYTES || isElementwise(type, bytes)) {
            return false;
        }
        beginBulk(rank, stateAddress, type);
        try {
            LayoutZipper.applyWithoutInlining(kernel, from, 0, to, 0, bytes, 1);
            return true;
        } finally {
            endBulk(stateAddress);
        }
    }

    /** Tells whether elements that start at an address are updated by the CPU's atomics, and not under the lock. */
    public boolean usesAtomics(PredefinedType type, long address, long bytes) {
        return isAtomic(type, address) && isElementwise(type, bytes);
    }

    /** Updates a run of words by one atomic each, if that is all they need; otherwise returns false. */
    boolean tryAtomics(PredefinedType type, Op op, long from, long to, long bytes) {
        if (!integersAreLockFree || !isAtomic(type, to) || op == Op.NO_OP) {
            return false;
        }
        Atomics.apply(type, op, from, to, bytes);
        return true;
    }

    boolean isElementwise(PredefinedType type, long bytes) {
        return type.isAtomicInteger() && (integersAreLockFree || bytes <= (long) FEW_ELEMENTS * type.trueExtent());
    }

    /** Keeps every other update of the type out of the target, until {@link #endBulk}. */
    void beginBulk(int rank, long stateAddress, PredefinedType type) {
        lock(stateAddress);
        if (type.isAtomicInteger()) {
            atomicReaders.awaitReaders(tag(rank));
        }
    }

    void endBulk(long stateAddress) {
        unlock(stateAddress);
    }

    private static boolean isAtomic(PredefinedType type, long address) {
        return type.isAtomicInteger() && (address & (type.trueExtent() - 1)) == 0;
    }

    /** Returns a word to clear afterwards: a presence slot, or behind a run the lock, lest runs starve singles. */
    private long enterAtomic(int rank, long stateAddress) {
        long slot = atomicReaders.enter(tag(rank));
        if (UnsafeMemory.getLongVolatile(stateAddress + WindowStateLayout.ACCUMULATE_LOCK) == 0) {
            return slot;
        }
        ReaderIndicator.exit(slot);
        lock(stateAddress);
        return stateAddress + WindowStateLayout.ACCUMULATE_LOCK;
    }

    private long fetchAndOpLocked(long stateAddress, PredefinedType type, Op op, long address, long operand) {
        Kernel kernel = Kernels.of(type, op);
        lock(stateAddress);
        long old = UnsafeMemory.getBits(address, type.trueExtent());
        if (op != Op.NO_OP) {
            UnsafeMemory.putBits(address, type.trueExtent(), kernel.combine(old, operand));
        }
        unlock(stateAddress);
        return old;
    }

    private long compareAndSwapLocked(long stateAddress, PredefinedType type, long address, long expected, long value) {
        lock(stateAddress);
        long old = UnsafeMemory.getBits(address, type.trueExtent());
        if (old == expected) {
            UnsafeMemory.putBits(address, type.trueExtent(), value);
        }
        unlock(stateAddress);
        return old;
    }

    private void lock(long stateAddress) {
        if (UnsafeMemory.compareAndExchangeLong(stateAddress + WindowStateLayout.ACCUMULATE_LOCK, 0, 1) != 0) {
            lockContended(stateAddress + WindowStateLayout.ACCUMULATE_LOCK);
        }
    }

    /** The holder may be descheduled or in a garbage collection, so this must not only spin. */
    private void lockContended(long word) {
        long wait = 0;
        while (UnsafeMemory.getLongVolatile(word) != 0 || UnsafeMemory.compareAndExchangeLong(word, 0, 1) != 0) {
            wait = idleStrategy.idleBriefly(wait);
        }
    }

    private static void unlock(long stateAddress) {
        UnsafeMemory.putLongRelease(stateAddress + WindowStateLayout.ACCUMULATE_LOCK, 0);
    }

    private static long tag(int rank) {
        return rank + 1L;
    }
}
