package io.oriel.rdma.ucx;

import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpMemory;

/**
 * Memory that is registered with UCX. Its key has the following layout, without UCX's part if the memory is empty.
 *
 * <pre>
 *  0         8        16
 * | address | bytes  | UCX's packed remote key ...
 * </pre>
 */
final class UcxMemoryRegion implements MemoryRegion {
    static final int PACKED_KEY = 2 * Long.BYTES;

    private final UcxWorker worker;
    private final @Nullable UcpMemory memory;
    private final byte[] key;

    /** Registers memory. The caller holds the worker's lock. */
    UcxMemoryRegion(UcxWorker worker, long address, long bytes, Transport.Access access) {
        this.worker = worker;
        memory = bytes == 0 ? null : worker.register(address, bytes, access);
        byte[] packed = memory == null ? new byte[0] : UcxWorker.bytes(memory.getRemoteKeyBuffer());
        key = ByteBuffer.allocate(PACKED_KEY + packed.length)
                .putLong(address)
                .putLong(bytes)
                .put(packed)
                .array();
    }

    static long address(byte[] key) {
        return ByteBuffer.wrap(key).getLong(0);
    }

    static long bytes(byte[] key) {
        return ByteBuffer.wrap(key).getLong(Long.BYTES);
    }

    @Override
    public byte[] remoteKey() {
        return key.clone();
    }

    @Override
    public void close() {
        if (memory != null) {
            worker.release(memory);
        }
    }
}
