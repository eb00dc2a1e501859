package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/**
 * The memory through which a sender offers a long message that the receiver cannot read in place, such as an array. The sender packs one
 * chunk after another while the receiver reads the earlier ones. Byte {@code p} of the message is at {@code p} modulo the capacity, so a
 * longer message reuses what the receiver has consumed. The caller holds the progress lock.
 */
final class Staging {
    /** All of a rank's messages together stage at most this much. Further ones travel as DATA frames. */
    private static final long MOST_BYTES = 32 << 20;

    // A frame is cheap in shared memory, where small chunks overlap best. Over a network, each chunk costs a frame and
    // a read.
    private static final long LOCAL_CHUNK = 64 << 10;
    private static final long LOCAL_CAPACITY = 1 << 20;
    private static final long NETWORK_CHUNK = 512 << 10;
    private static final long NETWORK_CAPACITY = 2 << 20;

    private final PointToPointEngine p2p;
    private final ScratchPool.Block block;
    private final long chunk;
    private final long length;
    private long ready;
    private long consumed;

    private Staging(PointToPointEngine p2p, ScratchPool.Block block, long chunk, long length) {
        this.p2p = p2p;
        this.block = block;
        this.chunk = chunk;
        this.length = length;
        p2p.stagedBytes += capacity();
    }

    /** Returns null if there is no memory for it. */
    static @Nullable Staging open(PointToPointEngine p2p, MessagePeer to, long length) {
        long capacity = Math.min(length, to.usesNetwork ? NETWORK_CAPACITY : LOCAL_CAPACITY);
        if (p2p.stagedBytes + capacity > MOST_BYTES) {
            return null;
        }
        try {
            return new Staging(
                    p2p, p2p.scratch().acquire(capacity), to.usesNetwork ? NETWORK_CHUNK : LOCAL_CHUNK, length);
        } catch (OrielException _) {
            return null;
        }
    }

    TypedBuffer memory() {
        return TypedBuffer.ofNative(block.memory(), 0, capacity());
    }

    /** Returns the capacity, which is a power of two. */
    long capacity() {
        return block.memory().byteSize();
    }

    /** Returns how many of the message's bytes have been packed. */
    long ready() {
        return ready;
    }

    boolean hasRoom() {
        return ready < length && ready + nextBytes() - consumed <= capacity();
    }

    void packChunk(TypedBuffer data) {
        long bytes = nextBytes();
        data.pack(ready, block.memory().address() + ready % capacity(), bytes);
        ready += bytes;
    }

    void consumed(long position) {
        consumed = Math.clamp(position, consumed, ready);
    }

    /** @param reusable whether the memory may go back to the pool, because the receiver is known to have stopped reading */
    void close(boolean reusable) {
        p2p.stagedBytes -= capacity();
        if (reusable) {
            p2p.scratch().release(block);
        }
    }

    private long nextBytes() {
        return Math.min(chunk, length - ready);
    }
}
