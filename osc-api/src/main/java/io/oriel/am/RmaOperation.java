package io.oriel.am;

import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.BouncePool;
import io.oriel.transport.RegistrationCache;
import io.oriel.transport.RemoteMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One read, write or network atomic of a {@link PendingRmaOps}, which pools these objects and links them under its monitor. */
final class RmaOperation implements RemoteMemory.Completion {
    static final long NO_ATOMIC = -1;

    private final PendingRmaOps owner;

    @Nullable
    RmaOperation older;

    @Nullable
    RmaOperation newer;

    long sequence;

    @Nullable
    ErrorSink errors;

    /** The application's buffer, which this keeps reachable. */
    final TypedBuffer local = new TypedBuffer();

    /** Whether the transport works on that buffer itself. */
    boolean isDirect;

    RegistrationCache.@Nullable Entry registration;
    BouncePool.@Nullable BounceBuffer bounceBuffer;
    long atomicOffset = NO_ATOMIC;

    // These fields say where the fetched bytes are that belong at a position of the buffer, and how many there are.
    long fetched;
    long position;
    int fetchedBytes;

    private MemorySegment words = MemorySegment.NULL;

    RmaOperation(PendingRmaOps owner) {
        this.owner = owner;
    }

    /** Returns the address of the room for a scalar atomic's two operands and its result. */
    long words() {
        if (words.byteSize() == 0) {
            words = Arena.ofAuto().allocate(3 * Long.BYTES, Long.BYTES);
        }
        return words.address();
    }

    @Override
    public void completed(@Nullable OrielException failure) {
        try {
            if (failure != null) {
                throw failure;
            }
            // Once the job has failed, the call has thrown, and the application may have freed the buffer.
            if (fetchedBytes > 0 && !owner.hasJobFailed()) {
                local.unpack(position, fetched, fetchedBytes);
            } else if (isDirect && fetched != 0 && RegistrationCache.isClosed(local)) {
                throw new OrielException(
                        ErrorClass.BUFFER, "the buffer's arena was closed before the operation was complete");
            }
        } catch (OrielException e) {
            Objects.requireNonNull(errors).record(e);
        }
        owner.end(this);
    }
}
