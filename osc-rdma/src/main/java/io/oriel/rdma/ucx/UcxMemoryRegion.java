package io.oriel.rdma.ucx;

import io.oriel.transport.MemoryRegion;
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

    private final UcxTransport transport;
    private final @Nullable UcpMemory memory;
    private final byte[] key;

    UcxMemoryRegion(UcxTransport transport, @Nullable UcpMemory memory, long address, long bytes) {
        this.transport = transport;
        this.memory = memory;
        byte[] packed = memory == null ? new byte[0] : WorkerHandle.bytes(memory.getRemoteKeyBuffer());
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
            transport.unmap(memory);
        }
    }
}
