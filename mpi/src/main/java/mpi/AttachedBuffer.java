package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.p2p.SendRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The buffer for buffered sends. Oriel keeps the copies of the messages on the Java heap, and uses the array only for its length, which limits
 * them as in any MPI. Any thread may call this class.
 */
final class AttachedBuffer {
    private record Pending(SendRequest send, long bytes) {}

    /** The request of a buffered send, which is complete at once, unless it waits to learn whether it has been cancelled. */
    static final class BufferedRequest implements io.oriel.Request {
        private final SendRequest send;
        private boolean cancelling;

        private BufferedRequest(SendRequest send) {
            this.send = send;
        }

        void cancel() {
            cancelling = true;
            send.cancel();
        }

        boolean isCancelled() {
            return send.isCancelled();
        }

        @Override
        public boolean test() {
            return !cancelling || send.test();
        }

        @Override
        public void await() {
            if (cancelling) {
                send.await();
            }
        }
    }

    private static final List<Pending> PENDING = new ArrayList<>();
    private static byte @Nullable [] array;
    private static long used;

    private AttachedBuffer() {}

    static synchronized void attach(byte @Nullable [] buffer) {
        if (buffer == null || array != null) {
            throw new OrielException(
                    ErrorClass.BUFFER,
                    buffer == null ? "the buffer is null" : "a buffer is attached already: detach it first");
        }
        array = buffer;
    }

    /** Waits until all messages have left, and returns the array, or null if none is attached. */
    static byte @Nullable [] detach() {
        List<Pending> waiting;
        byte[] detached;
        synchronized (AttachedBuffer.class) {
            waiting = List.copyOf(PENDING);
            detached = array;
            PENDING.clear();
            array = null;
            used = 0;
        }
        waiting.forEach(pending -> pending.send().await());
        return detached;
    }

    /** Starts a send if its copy has room, and returns a request that is complete. */
    static synchronized io.oriel.Request send(long bytes, Supplier<SendRequest> start, JobCommunicator communicator) {
        long needed = bytes + MPI.BSEND_OVERHEAD;
        if (array != null && used + needed > array.length && !PENDING.isEmpty()) {
            boolean _ = PENDING.getLast().send().test();
            PENDING.removeIf(pending -> pending.send().hasEnded());
            used = PENDING.stream().mapToLong(Pending::bytes).sum();
        }
        if (array == null || used + needed > array.length) {
            String room = array == null
                    ? "no buffer is attached: call MPI.attachBuffer"
                    : "only " + (array.length - used) + " of the attached " + array.length + " are free";
            throw new OrielException(
                    ErrorClass.BUFFER,
                    communicator.errorContext("bSend") + ": the message needs " + needed
                            + " bytes with MPI.BSEND_OVERHEAD, but " + room);
        }
        SendRequest send = start.get();
        if (!send.hasEnded()) {
            PENDING.add(new Pending(send, needed));
            used += needed;
        }
        return new BufferedRequest(send);
    }
}
