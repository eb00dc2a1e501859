package io.oriel.rdma.ucx;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.NativeLibraries;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The functions of {@code ucp.h} that are called on jucx's handles through FFM: those that jucx lacks, and those for
 * which it would allocate. One that starts an operation returns 0 if that is done, a negative status, or a request.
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
    private static final MemorySegment FLUSH = find("ucp_ep_flush_nbx");
    private static final MemorySegment FENCE = find("ucp_worker_fence");
    private static final MemorySegment ARM = find("ucp_worker_arm");
    private static final MemorySegment STATUS = find("ucp_request_check_status");
    private static final MemorySegment CANCEL = find("ucp_request_cancel");
    private static final MemorySegment FREE = find("ucp_request_free");

    /** The one function with seven arguments needs a handle of its own, which only a job that uses it pays for. */
    private static final class Atomic {
        static final MethodHandle CALL = Linker.nativeLinker()
                .downcallHandle(
                        find("ucp_atomic_op_nbx"),
                        FunctionDescriptor.of(
                                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
                                JAVA_LONG));
    }

    private Ucp() {}

    static long send(long endpoint, long from, long bytes, long parameters) {
        return NativeLibraries.call(SEND, endpoint, from, bytes, 0, parameters, 0);
    }

    /** Takes a message with any tag, so that none can pile up unmatched. */
    static long receive(long worker, long to, long bytes, long parameters) {
        return NativeLibraries.call(RECEIVE, worker, to, bytes, 0, 0, parameters);
    }

    static int testReceive(long request, long info) {
        return (byte) NativeLibraries.call(TEST_RECEIVE, request, info, 0);
    }

    static long put(long endpoint, long from, long bytes, long remote, long key, long parameters) {
        return NativeLibraries.call(PUT, endpoint, from, bytes, remote, key, parameters);
    }

    static long get(long endpoint, long to, long bytes, long remote, long key, long parameters) {
        return NativeLibraries.call(GET, endpoint, to, bytes, remote, key, parameters);
    }

    static long atomic(long endpoint, int opcode, long operand, long remote, long key, long parameters) {
        try {
            return (long) Atomic.CALL.invokeExact(endpoint, (long) opcode, operand, 1L, remote, key, parameters);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    static long flush(long endpoint, long parameters) {
        return NativeLibraries.call(FLUSH, endpoint, parameters, 0);
    }

    static int fence(long worker) {
        return (byte) NativeLibraries.call(FENCE, worker, 0, 0);
    }

    static int arm(long worker) {
        return (byte) NativeLibraries.call(ARM, worker, 0, 0);
    }

    /** Returns the status of whatever a function that starts an operation has returned. */
    static int status(long request) {
        return request > 0 ? (byte) NativeLibraries.call(STATUS, request, 0, 0) : (int) request;
    }

    static void cancel(long worker, long request) {
        NativeLibraries.call(CANCEL, worker, request, 0);
    }

    /** Gives up whatever a function that starts an operation has returned. */
    static void free(long request) {
        if (request > 0) {
            NativeLibraries.call(FREE, request, 0, 0);
        }
    }

    static void modify(long endpoint, long parameters) {
        free(NativeLibraries.call(find("ucp_ep_modify_nb"), endpoint, parameters, 0));
    }

    static String describe(int status) {
        return UnsafeMemory.ALL.getString(NativeLibraries.call(find("ucs_status_string"), status, 0, 0));
    }

    static String version() {
        return UnsafeMemory.ALL.getString(NativeLibraries.call(find("ucp_get_version_string"), 0, 0, 0));
    }

    static int minorVersion() {
        try (Arena arena = Arena.ofConfined()) {
            long major = arena.allocate(3L * Integer.BYTES, Integer.BYTES).address();
            long minor = major + Integer.BYTES;
            NativeLibraries.call(find("ucp_get_version"), major, minor, minor + Integer.BYTES);
            return UnsafeMemory.getInt(minor);
        }
    }

    static MemorySegment find(String function) {
        return UcxLoader.load().findOrThrow(function);
    }
}
