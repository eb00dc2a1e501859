package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.PointToPoint;
import io.oriel.runtime.p2p.RecvRequest;
import java.nio.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Holds a message from its matched probe until its receive. No other receive, in any thread, can get that message. */
public final class Message {
    private record Held(PointToPoint.MatchedMessage message, Comm comm) {}

    private @Nullable Held held;

    /** Creates a handle that is null. */
    public Message() {}

    /** Tells whether the handle holds no message. */
    public boolean isNull() {
        return held == null;
    }

    /** Tells whether the handle holds the empty message of {@link MPI#PROC_NULL}. */
    public boolean isNoProc() {
        return held != null && held.message().status().source() == MPI.PROC_NULL;
    }

    /** Waits for a message, takes it into this handle, and describes it. */
    public Status mProbe(int source, int tag, Comm comm) throws MPIException {
        return Objects.requireNonNull(probe(source, tag, comm, true));
    }

    /** Works like {@link #mProbe}, but returns null if there is no such message now. */
    public @Nullable Status imProbe(int source, int tag, Comm comm) throws MPIException {
        return probe(source, tag, comm, false);
    }

    /** Receives the message, and makes the handle null. */
    public Status mRecv(@Nullable Object buffer, int count, Datatype type) throws MPIException {
        return new Status(handler().call(() -> {
            RecvRequest receive = receive(buffer, count, type, true);
            receive.awaitEnd();
            return receive.status();
        }));
    }

    /** Starts an {@link #mRecv}. */
    public Request imRecv(@Nullable Buffer buffer, int count, Datatype type) throws MPIException {
        Errhandler handler = handler();
        return new Request(handler.call(() -> receive(buffer, count, type, false)), () -> handler);
    }

    private @Nullable Status probe(int source, int tag, @Nullable Comm comm, boolean waits) throws MPIException {
        return (comm == null ? Errhandler.general() : comm.handler()).<@Nullable Status>call(() -> {
            PointToPoint.MatchedMessage found = Comm.of(comm).pointToPoint().matchedProbe(source, tag, waits);
            if (found == null) {
                return null;
            }
            held = new Held(found, Objects.requireNonNull(comm));
            return new Status(found.status());
        });
    }

    private RecvRequest receive(@Nullable Object buffer, int count, Datatype type, boolean blocking) {
        if (held == null) {
            throw new OrielException(
                    ErrorClass.REQUEST,
                    "the handle holds no message: call mProbe first, and receive each message once");
        }
        RecvRequest receive = held.message().receive(buffer, count, Datatype.of(type), blocking);
        held = null;
        return receive;
    }

    private Errhandler handler() {
        return held == null ? Errhandler.general() : held.comm().handler();
    }
}
