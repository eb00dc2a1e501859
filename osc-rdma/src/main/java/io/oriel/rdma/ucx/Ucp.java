package io.oriel.rdma.ucx;

import static io.oriel.rdma.ucx.UcxLoader.find;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The functions of {@code ucp.h} that Oriel calls through FFM on jucx's handles, because jucx lacks them or would
 * allocate. A function that starts an operation returns 0 if the operation is already complete, and otherwise a
 * negative status or a request.
 */
final class Ucp {
    static final int OK = 0;
    static final int IN_PROGRESS = 1;
    static final int BUSY = -15;
    static final int CONNECTION_RESET = -25;

    static final int ATOMIC_ADD = 0;
    static final int ATOMIC_SWAP = 1;
    static final int ATOMIC_CSWAP = 2;

    private static final MemorySegment SEND = find("ucp_tag_send_nbx");
    private static final MemorySegment RECEIVE = find("ucp_tag_recv_nbx");
    private static final MemorySegment TEST_RECEIVE = find("ucp_tag_recv_request_test");
    private static final MemorySegment PUT = find("ucp_put_nbx");
    private static final MemorySegment GET = find("ucp_get_nbx");
    private static final MemorySegment ATOMIC = find("ucp_atomic_op_nbx");
    private static final MemorySegment FLUSH = find("ucp_ep_flush_nbx");
    private static final MemorySegment FENCE = find("ucp_worker_fence");
    private static final MemorySegment ARM = find("ucp_worker_arm");
    private static final MemorySegment STATUS = find("ucp_request_check_status");
    private static final MemorySegment CANCEL = find("ucp_request_cancel");
    private static final MemorySegment FREE = find("ucp_request_free");

    private Ucp() {}

    static long send(long endpoint, long from, long bytes, long parameters) {
        return NativeCalls.call(SEND, endpoint, from, bytes, 0, parameters, 0);
    }

    /** Posts a receive for any tag, so that no message can pile up unmatched. */
    static long receive(long worker, long to, long bytes, long parameters) {
        return NativeCalls.call(RECEIVE, worker, to, bytes, 0, 0, parameters);
    }

    static int testReceive(long request, long info) {
        return (byte) NativeCalls.call(TEST_RECEIVE, request, info, 0);
    }

    static long put(long endpoint, long from, long bytes, long remote, long key, long parameters) {
        return NativeCalls.call(PUT, endpoint, from, bytes, remote, key, parameters);
    }

    static long get(long endpoint, long to, long bytes, long remote, long key, long parameters) {
        return NativeCalls.call(GET, endpoint, to, bytes, remote, key, parameters);
    }

    static long atomic(long endpoint, int opcode, long operand, long remote, long key, long parameters) {
        return NativeCalls.call(ATOMIC, endpoint, opcode, operand, 1, remote, key, parameters, 0, 0);
    }

    static long flush(long endpoint, long parameters) {
        return NativeCalls.call(FLUSH, endpoint, parameters, 0);
    }

    static int fence(long worker) {
        return (byte) NativeCalls.call(FENCE, worker, 0, 0);
    }

    static int arm(long worker) {
        return (byte) NativeCalls.call(ARM, worker, 0, 0);
    }

    /** Returns the status of an operation, given the result of the function that started it. */
    static int status(long request) {
        return request > 0 ? (byte) NativeCalls.call(STATUS, request, 0, 0) : (int) request;
    }

    static void cancel(long worker, long request) {
        NativeCalls.call(CANCEL, worker, request, 0);
    }

    /** Frees the request of an operation, given the result of the function that started it. */
    static void free(long request) {
        if (request > 0) {
            NativeCalls.call(FREE, request, 0, 0);
        }
    }

    static void modify(long endpoint, long parameters) {
        free(NativeCalls.call(find("ucp_ep_modify_nb"), endpoint, parameters, 0));
    }

    static String describe(int status) {
        return UnsafeMemory.ALL.getString(NativeCalls.call(find("ucs_status_string"), status, 0, 0));
    }

    static String version() {
        return UnsafeMemory.ALL.getString(NativeCalls.call(find("ucp_get_version_string"), 0, 0, 0));
    }

    static int minorVersion() {
        try (Arena arena = Arena.ofConfined()) {
            long major = arena.allocate(3L * Integer.BYTES, Integer.BYTES).address();
            long minor = major + Integer.BYTES;
            NativeCalls.call(find("ucp_get_version"), major, minor, minor + Integer.BYTES);
            return UnsafeMemory.getInt(minor);
        }
    }
}
