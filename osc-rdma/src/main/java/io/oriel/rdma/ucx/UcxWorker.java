package io.oriel.rdma.ucx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.SavedSignalHandlers;
import io.oriel.transport.Transport;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.ReentrantLock;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpMemMapParams;
import org.openucx.jucx.ucp.UcpMemory;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRemoteKey;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;

/**
 * Owns UCX's context and worker, and all objects that jucx creates from them. Callers hold {@link #lock} unless a
 * method says otherwise.
 */
final class UcxWorker {
    /** This lock covers every call of UCX, and the transport's own state. No code of the engine runs under it. */
    final ReentrantLock lock = new ReentrantLock();

    final UcpParamBlock params = new UcpParamBlock();

    private final UcpContext context;
    private final UcpWorker worker;
    private final long handle;
    private final String hint;
    private final Set<Closeable> memoriesAndKeys = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The status with which each peer's endpoint failed, by world rank. */
    private final AtomicIntegerArray failures;

    private final Arena upcalls = Arena.ofShared();
    private final MemorySegment errorHandler;
    private boolean stuck;
    private boolean closed;

    /**
     * Creates a context and a worker.
     *
     * @param hint what an error message advises the user to check
     */
    UcxWorker(int worldSize, String hint) {
        this.hint = hint;
        failures = new AtomicIntegerArray(worldSize);
        UcpContext opened = null;
        try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
            opened = VersionWarningFilter.openWithout(new UcpParams()
                    .requestTagFeature()
                    .requestRmaFeature()
                    .requestAtomic32BitFeature()
                    .requestAtomic64BitFeature()
                    .requestWakeupFeature());
            // The lock would be enough, but jucx cannot ask for the serialized thread mode, which a NIC's doorbell
            // register needs.
            worker = opened.newWorker(new UcpWorkerParams().requestThreadSafety());
        } catch (UcxException e) {
            if (opened != null) {
                opened.close();
            }
            throw new OrielException(ErrorClass.OTHER, "UCX cannot start (" + e.getMessage() + "): " + hint, e);
        }
        context = opened;
        handle = worker.getNativeId();
        errorHandler = errorHandler();
    }

    long handle() {
        return handle;
    }

    int descriptor() {
        return worker.getEventFD();
    }

    byte[] address() {
        return bytes(worker.getAddress());
    }

    /** Returns a new endpoint to a peer. It connects in the background, and lives as long as the worker. */
    UcpEndpoint connect(int worldRank, byte[] address) {
        try {
            // Peer error handling stays off, because it would turn atomics off over TCP. A broken connection is still
            // reported.
            UcpEndpoint endpoint = worker.newEndpoint(new UcpEndpointParams().setUcpAddress(direct(address, 0)));
            // jucx's own error handler crashes the JVM when a call through FFM detects the failure.
            Ucp.modify(endpoint.getNativeId(), params.errorHandler(errorHandler.address(), worldRank));
            return endpoint;
        } catch (UcxException e) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "UCX cannot reach rank %d (%s): %s".formatted(worldRank, e.getMessage(), hint),
                    e);
        }
    }

    /**
     * Returns the status with which the endpoint to a peer has failed, or {@link Ucp#OK}. The caller need not hold the
     * lock.
     */
    int failure(int worldRank) {
        return failures.get(worldRank);
    }

    void fail(int worldRank, int status) {
        failures.compareAndSet(worldRank, Ucp.OK, status);
    }

    UcpMemory register(long address, long bytes, Transport.Access access) {
        checkOpen();
        var parameters = new UcpMemMapParams().setAddress(address).setLength(bytes);
        if (access == Transport.Access.READ) {
            parameters.setProtection(
                    UcpConstants.UCP_MEM_MAP_PROT_LOCAL_READ | UcpConstants.UCP_MEM_MAP_PROT_REMOTE_READ);
        }
        try {
            return own(context.memoryMap(parameters));
        } catch (UcxException e) {
            throw new OrielException(
                    ErrorClass.NO_MEM,
                    "UCX cannot register %d bytes (%s): a NIC needs \"ulimit -l\" to allow them"
                            .formatted(bytes, e.getMessage()),
                    e);
        }
    }

    /** Unpacks the remote key that starts at an index. */
    UcpRemoteKey unpack(UcpEndpoint endpoint, byte[] key, int start) {
        ByteBuffer packed = direct(key, start);
        try {
            return own(endpoint.unpackRemoteKey(packed));
        } catch (UcxException e) {
            throw new OrielException(ErrorClass.OTHER, "UCX cannot use a peer's key: " + e.getMessage(), e);
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    /** Frees a memory handle or a remote key, unless it is already freed. This method takes the lock itself. */
    void release(Closeable owned) {
        lock.lock();
        try {
            if (memoriesAndKeys.remove(owned)) {
                owned.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            lock.unlock();
        }
    }

    /** Returns how many memory handles and remote keys have yet to be released. This method takes the lock itself. */
    int owned() {
        lock.lock();
        try {
            return memoriesAndKeys.size();
        } finally {
            lock.unlock();
        }
    }

    int progress() {
        try {
            return worker.progress();
        } catch (Exception e) {
            throw new OrielException(ErrorClass.INTERN, "UCX's progress failed: " + e.getMessage(), e);
        }
    }

    boolean isClosed() {
        return closed;
    }

    void checkOpen() {
        if (closed) {
            throw new OrielException(ErrorClass.OTHER, "the job was closed during the call");
        }
    }

    /** Notes that Oriel has given up a transfer that UCX still waits for. */
    void noteStuckTransfer() {
        stuck = true;
    }

    void close() {
        closed = true;
        if (stuck) {
            // UCX would warn of such a transfer, or abort. The job has failed, so the process will soon exit and free
            // everything.
            memoriesAndKeys.clear();
            return;
        }
        for (Closeable owned : memoriesAndKeys.toArray(new Closeable[0])) {
            release(owned);
        }
        worker.close();
        context.close();
        upcalls.close();
    }

    static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }

    private static ByteBuffer direct(byte[] bytes, int start) {
        return ByteBuffer.allocateDirect(bytes.length - start).put(0, bytes, start, bytes.length - start);
    }

    private <T extends Closeable> T own(T made) {
        memoriesAndKeys.add(made);
        return made;
    }

    private MemorySegment errorHandler() {
        try {
            MethodType type = MethodType.methodType(void.class, long.class, long.class, byte.class);
            MethodHandle target = MethodHandles.lookup().bind(this, "endpointFailed", type);
            return Linker.nativeLinker()
                    .upcallStub(target, FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_BYTE), upcalls);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("UCX's error handler is missing", e);
        }
    }

    @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // UCX calls this method, with these arguments.
    private void endpointFailed(long worldRank, long endpoint, byte status) {
        fail((int) worldRank, status);
    }
}
