package io.oriel.runtime.p2p;

import io.oriel.transport.OwnedBlock;
import io.oriel.window.memory.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lends native memory to collectives and to staged messages. The memory is in the shared heap, so a receiver on this node copies from it
 * directly, and a device registers it only once. A user that fails does not return its block, because a peer may still be reading it. Any
 * thread may call this class.
 */
public final class ScratchPool {
    private static final long SMALLEST = 4 << 10;
    private static final long MOST_IDLE_BYTES = 64 << 20;

    /** One block. It is freed by the pool, or once it is unreachable. */
    public static final class Block {
        private final AtomicBoolean freed = new AtomicBoolean();
        private final MemorySegment memory;

        private Block(long bytes) {
            AtomicBoolean flag = freed;
            memory = MemorySegment.ofAddress(SharedMemory.allocate(bytes, SMALLEST))
                    .reinterpret(bytes, Arena.ofAuto(), segment -> free(flag, segment));
        }

        public MemorySegment memory() {
            return memory;
        }

        private static void free(AtomicBoolean freed, MemorySegment memory) {
            if (freed.compareAndSet(false, true)) {
                OwnedBlock.free(memory.address());
            }
        }
    }

    /** The idle blocks, by the logarithm of their size. */
    private final List<ArrayDeque<Block>> idle = new ArrayList<>();

    private long idleBytes;
    private boolean closed;

    ScratchPool() {
        for (int i = 0; i < Long.SIZE; i++) {
            idle.add(new ArrayDeque<>(0));
        }
    }

    /**
     * Returns a block of at least that many bytes.
     *
     * @throws io.oriel.error.OrielException NO_MEM if there is too little memory
     */
    public Block acquire(long bytes) {
        long rounded = bytes > MOST_IDLE_BYTES ? bytes : Long.highestOneBit(2 * Math.max(bytes, SMALLEST) - 1);
        synchronized (this) {
            Block block = bytes > MOST_IDLE_BYTES
                    ? null
                    : idle.get(Long.numberOfTrailingZeros(rounded)).poll();
            if (block != null) {
                idleBytes -= rounded;
                return block;
            }
        }
        return new Block(rounded);
    }

    public synchronized void release(Block block) {
        long bytes = block.memory.byteSize();
        if (closed || idleBytes + bytes > MOST_IDLE_BYTES) {
            Block.free(block.freed, block.memory);
        } else {
            idleBytes += bytes;
            idle.get(Long.numberOfTrailingZeros(bytes)).push(block);
        }
    }

    synchronized void close() {
        closed = true;
        for (ArrayDeque<Block> blocks : idle) {
            while (!blocks.isEmpty()) {
                release(blocks.pop());
            }
        }
    }
}
