package io.oriel.rdma.ucx;

import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The parameter structs for {@link Ucp}, which UCX reads only during a call. Each method fills in the same block of
 * memory and returns its address, so the caller holds the worker's lock until the call has returned. The fields have
 * the same offsets in all versions of UCX.
 */
final class UcpParamBlock {
    /** This is larger than any of the structs in any version. They grow at the end. */
    static final int BYTES = 256;

    // The offsets in ucp_request_param_t, and the bits of its mask.
    static final int REQUEST_MASK = 0;
    static final int REQUEST_DATATYPE = 24;
    static final int REQUEST_REPLY = 40;
    static final int REQUEST_MEMORY_TYPE = 48;
    static final int REQUEST_MEMH = 64;
    static final int HAS_DATATYPE = 1 << 3;
    static final int HAS_REPLY = 1 << 5;
    static final int HAS_MEMORY_TYPE = 1 << 6;
    static final int HAS_MEMH = 1 << 8;
    static final int ALWAYS_A_REQUEST = 1 << 16;
    static final int HOST_MEMORY = 0;
    static final int CONTIGUOUS_SHIFT = 3;

    // The offsets in ucp_ep_params_t.
    static final int ENDPOINT_MASK = 0;
    static final int ENDPOINT_HANDLER = 24;
    static final int ENDPOINT_HANDLER_ARGUMENT = 32;
    static final int HAS_HANDLER = 1 << 2;

    // The offsets in ucp_tag_recv_info_t.
    static final int RECEIVED_LENGTH = 8;

    private final MemorySegment block = Arena.ofAuto().allocate(BYTES, Long.BYTES);

    long plain() {
        return request(0);
    }

    /** Returns the parameters of a read or write, given the handle of its local memory, or 0 if that is not registered. */
    long transfer(long memoryHandle) {
        UnsafeMemory.putLong(block.address() + REQUEST_MEMH, memoryHandle);
        return request(memoryHandle == 0 ? 0 : HAS_MEMH);
    }

    long receive() {
        return request(ALWAYS_A_REQUEST);
    }

    long atomic(int width, long reply) {
        UnsafeMemory.putLong(block.address() + REQUEST_DATATYPE, (long) width << CONTIGUOUS_SHIFT);
        UnsafeMemory.putLong(block.address() + REQUEST_REPLY, reply);
        return request(HAS_DATATYPE | HAS_REPLY);
    }

    long errorHandler(long function, long argument) {
        UnsafeMemory.putLong(block.address() + ENDPOINT_MASK, HAS_HANDLER);
        UnsafeMemory.putLong(block.address() + ENDPOINT_HANDLER, function);
        UnsafeMemory.putLong(block.address() + ENDPOINT_HANDLER_ARGUMENT, argument);
        return block.address();
    }

    /** Returns memory for the {@code ucp_tag_recv_info_t} of a received message. */
    long received() {
        return block.address();
    }

    long receivedLength() {
        return UnsafeMemory.getLong(block.address() + RECEIVED_LENGTH);
    }

    /**
     * Returns the parameters of a request. They name the memory type, because UCX 1.13 looks it up wrongly for some
     * calls.
     */
    private long request(int mask) {
        UnsafeMemory.putInt(block.address() + REQUEST_MASK, mask | HAS_MEMORY_TYPE);
        UnsafeMemory.putInt(block.address() + REQUEST_MEMORY_TYPE, HOST_MEMORY);
        return block.address();
    }
}
