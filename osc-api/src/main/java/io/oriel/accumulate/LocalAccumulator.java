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
import org.jspecify.annotations.Nullable;

/**
 * Updates a window's elements in memory that this process can address. All updates of one element exclude each other,
 * whichever rank of the node makes them. Any thread may call it.
 *
 * <p>A <em>bulk</em> accumulate takes the target's accumulate lock and runs a plain kernel. So does every update of a
 * type other than an aligned 32- or 64-bit integer. An update of one such integer is a CPU atomic and takes no lock. It
 * sets a flag in its own rank's {@link ReaderIndicator}, makes sure that its rank's bit is set at the target, and checks that the lock is free. A bulk accumulate of such
 * integers clears those bits, and waits for the flags of only their ranks. If the window's {@link AtomicityMode} says that integers are
 * lock-free, every update of one is a CPU atomic, and no flags are needed.
 *
 * <p>The methods take a target as its rank and the address of its window state.
 */
public final class LocalAccumulator {

    private final ReaderIndicator atomicReaders;
    private final IdleStrategy idleStrategy;

    private final boolean integersAreLockFree;
    private final IndexedAccumulator indexed = new IndexedAccumulator(this);

    public LocalAccumulator(AtomicityMode mode, ReaderIndicator atomicReaders, IdleStrategy idleStrategy) {
        this.integersAreLockFree = mode.integersAreLockFree();
        this.atomicReaders = atomicReaders;
        this.idleStrategy = idleStrategy;
    }

    public IndexedAccumulator indexed() {
        return indexed;
    }

    /** Updates one element of a scalar type, and returns its old bits. The operation is valid for the type. */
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

    /**
     * Replaces one integer, boolean or byte if it is as expected, and returns its old bits. All values are
     * sign-extended.
     */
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
     * Applies a bulk accumulate to one contiguous block. It returns false if the block has to be updated element by
     * element. The caller then uses a {@link LayoutAccumulator}.
     *
     * @param array an array that the kernel {@linkplain Kernel#takesArray takes}, or null
     * @param from the operands' offset in bytes in that array, or else their address
     */
    public boolean tryContiguous(
            int rank,
            long stateAddress,
            PredefinedType type,
            Kernel kernel,
            @Nullable Object array,
            long from,
            long to,
            long bytes) {
        if (isElementwise(type, bytes)) {
            return false;
        }
        for (long done = 0; done < bytes; done += LayoutAccumulator.MAX_LOCKED_BYTES) {
            long chunk = Math.min(LayoutAccumulator.MAX_LOCKED_BYTES, bytes - done);
            beginBulk(rank, stateAddress, type);
            try {
                if (array == null) {
                    LayoutZipper.applyWithoutInlining(kernel, from + done, 0, to + done, 0, chunk, 1);
                } else {
                    kernel.applyArray(array, from + done, to + done, chunk);
                }
            } finally {
                endBulk(stateAddress);
            }
        }
        return true;
    }

    /** Tells whether elements that start at an address are updated by the CPU's atomics, and not under the lock. */
    public boolean usesAtomics(PredefinedType type, long address, long bytes) {
        return isAtomic(type, address) && isElementwise(type, bytes);
    }

    /**
     * Updates a contiguous block with one atomic for each element. It returns false if that would not be enough to
     * exclude other updates.
     */
    boolean tryAtomics(PredefinedType type, Op op, long from, long to, long bytes) {
        if (!integersAreLockFree || !isAtomic(type, to) || op == Op.NO_OP) {
            return false;
        }
        Atomics.apply(type, op, from, to, bytes);
        return true;
    }

    boolean isElementwise(PredefinedType type, long bytes) {
        return type.isAtomicInteger() && (integersAreLockFree || bytes == type.trueExtent());
    }

    /** Excludes every other update of the type at the target, until {@link #endBulk}. */
    void beginBulk(int rank, long stateAddress, PredefinedType type) {
        lock(stateAddress);
        long users = stateAddress + WindowStateLayout.ATOMIC_USERS;
        if (type.isAtomicInteger() && UnsafeMemory.getLongVolatile(users) != 0) {
            atomicReaders.awaitReaders(tag(rank), UnsafeMemory.getAndSetLong(users, 0));
        }
    }

    void endBulk(long stateAddress) {
        unlock(stateAddress);
    }

    private static boolean isAtomic(PredefinedType type, long address) {
        return type.isAtomicInteger() && (address & (type.trueExtent() - 1)) == 0;
    }

    /**
     * Registers this thread as a reader for one atomic operation. If a bulk accumulate holds the accumulate lock, it
     * takes that lock instead, so that it does not wait for a moment at which no bulk accumulate runs. It returns the
     * address that the caller must set to zero when it is done.
     */
    private long enterAtomic(int rank, long stateAddress) {
        long slot = atomicReaders.enter(tag(rank));
        // A bulk accumulate that clears the bit from now on waits for the flag, so the lock cannot be free again below.
        if ((UnsafeMemory.getLongVolatile(stateAddress + WindowStateLayout.ATOMIC_USERS) & atomicReaders.ownBit())
                == 0) {
            UnsafeMemory.orLong(stateAddress + WindowStateLayout.ATOMIC_USERS, atomicReaders.ownBit());
        }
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
        long old = plainCompareAndSwap(address, type.trueExtent(), expected, value);
        unlock(stateAddress);
        return old;
    }

    /** Compares and swaps for a caller that excludes all other updates. */
    static long plainCompareAndSwap(long address, int width, long expected, long value) {
        long old = UnsafeMemory.getBits(address, width);
        if (old == expected) {
            UnsafeMemory.putBits(address, width, value);
        }
        return old;
    }

    private void lock(long stateAddress) {
        if (UnsafeMemory.compareAndExchangeLong(stateAddress + WindowStateLayout.ACCUMULATE_LOCK, 0, 1) != 0) {
            lockContended(stateAddress + WindowStateLayout.ACCUMULATE_LOCK);
        }
    }

    /** The holder may be descheduled or in a garbage collection, so the waiter must do more than spin. */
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
