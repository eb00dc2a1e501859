package mpi;

import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.MessageRequest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An operation in progress, which is complete once its buffers may be used again. A call that reports the operation's
 * completion or failure makes the request null. A null request counts as complete. The calls that wait or test for any
 * or some of several requests skip it. The same holds for a {@link Prequest} that is inactive.
 */
public class Request implements Freeable {
    private final Supplier<Errhandler> handler;
    private io.oriel.@Nullable Request operation;

    Request(io.oriel.@Nullable Request operation, Supplier<Errhandler> handler) {
        this.operation = operation;
        this.handler = handler;
    }

    /** Returns once the operation is complete. */
    public final void waitFor() throws MPIException {
        waitStatus();
    }

    /** Waits until the operation is complete, and returns its status. */
    public final Status waitStatus() throws MPIException {
        complete(true);
        return take(0);
    }

    /** Tells whether the operation is complete. */
    public final boolean test() throws MPIException {
        return testStatus() != null;
    }

    /** Returns the status if the operation is complete, and otherwise null. */
    public final @Nullable Status testStatus() throws MPIException {
        return complete(false) ? take(0) : null;
    }

    /** Works like {@link #testStatus}, but does not make the request null. */
    public final @Nullable Status getStatus() throws MPIException {
        return complete(false) ? status(0) : null;
    }

    /**
     * Cancels a message that nothing has matched yet. The caller must still complete the request, and can then ask
     * {@link Status#isCancelled}.
     */
    public final void cancel() throws MPIException {
        handler.get().run(() -> {
            if (operation instanceof MessageRequest message) {
                message.cancel();
            } else if (operation instanceof AttachedBuffer.BufferedRequest buffered) {
                buffered.cancel();
            }
        });
    }

    @Override
    public void free() throws MPIException {
        if (!isNull()) {
            InitState.check();
            operation = null;
            release();
        }
    }

    /** Tells whether the request was completed or freed, or is {@link MPI#REQUEST_NULL}. */
    public final boolean isNull() {
        return operation == null && !isPersistent();
    }

    /**
     * Waits until all requests have ended. If any failed, it then throws {@link MPI#ERR_IN_STATUS} with the first
     * failure as the cause.
     */
    public static void waitAll(Request[] requests) throws MPIException {
        waitAllStatus(requests);
    }

    /** Works like {@link #waitAll}, and returns the status of each request. */
    public static Status[] waitAllStatus(Request[] requests) throws MPIException {
        Status[] statuses = new Status[checked(requests).length];
        MPIException first = null;
        for (int i = 0; i < requests.length; i++) {
            try {
                requests[i].complete(true);
                statuses[i] = requests[i].take(i);
            } catch (MPIException e) {
                first = first == null ? inStatus(i, e) : first;
            }
        }
        if (first != null) {
            throw first;
        }
        return statuses;
    }

    /** Tells whether all requests are complete. If they are not, it changes none of them. */
    public static boolean testAll(Request[] requests) throws MPIException {
        return testAllStatus(requests) != null;
    }

    /** Returns the status of each request if all are complete, and otherwise null. */
    public static Status @Nullable [] testAllStatus(Request[] requests) throws MPIException {
        checked(requests);
        for (int i = 0; i < requests.length; i++) {
            if (!isCompleteAmong(requests, i)) {
                return null;
            }
        }
        return waitAllStatus(requests);
    }

    /**
     * Waits until one request is complete, and returns its index. It returns {@link MPI#UNDEFINED} if all requests are
     * null.
     */
    public static int waitAny(Request[] requests) throws MPIException {
        return waitAnyStatus(requests).getIndex();
    }

    /** Works like {@link #waitAny}, but returns the status, which has the index. */
    public static Status waitAnyStatus(Request[] requests) throws MPIException {
        Status status;
        while ((status = testAnyStatus(requests)) == null) {
            awaitOne(requests);
        }
        return status;
    }

    /** Returns the index of a complete request, or {@link MPI#UNDEFINED} if there is none. */
    public static int testAny(Request[] requests) throws MPIException {
        Status status = testAnyStatus(requests);
        return status == null ? MPI.UNDEFINED : status.getIndex();
    }

    /**
     * Returns the status of a complete request, or null if there is none. If all requests are null, it returns a status
     * with the index UNDEFINED.
     */
    public static @Nullable Status testAnyStatus(Request[] requests) throws MPIException {
        if (allInactive(requests)) {
            return new Status(Status.NO_MESSAGE, false, MPI.UNDEFINED);
        }
        for (int i = 0; i < requests.length; i++) {
            if (!requests[i].isInactive() && requests[i].complete(false)) {
                return requests[i].take(i);
            }
        }
        return null;
    }

    /**
     * Waits until at least one request is complete, and returns the indices of the complete ones. It returns null if
     * all requests are null.
     */
    public static int @Nullable [] waitSome(Request[] requests) throws MPIException {
        return indices(waitSomeStatus(requests));
    }

    /** Works like {@link #waitSome}, but returns the statuses, which have the indices. */
    public static Status @Nullable [] waitSomeStatus(Request[] requests) throws MPIException {
        Status[] statuses;
        while ((statuses = testSomeStatus(requests)) != null && statuses.length == 0) {
            awaitOne(requests);
        }
        return statuses;
    }

    /**
     * Returns the indices of the complete requests, of which there may be none. It returns null if all requests are
     * null.
     */
    public static int @Nullable [] testSome(Request[] requests) throws MPIException {
        return indices(testSomeStatus(requests));
    }

    /** Works like {@link #testSome}, but returns the statuses, which have the indices. */
    public static Status @Nullable [] testSomeStatus(Request[] requests) throws MPIException {
        if (allInactive(requests)) {
            return null;
        }
        List<Integer> complete = new ArrayList<>();
        for (int i = 0; i < requests.length; i++) {
            if (!requests[i].isInactive() && isCompleteAmong(requests, i)) {
                complete.add(i);
            }
        }
        // The requests are made null only now. If a test had thrown, the caller would never learn of those that were
        // complete before it.
        return complete.stream().map(i -> requests[i].take(i)).toArray(Status[]::new);
    }

    boolean isPersistent() {
        return false;
    }

    /** Drops what a persistent request keeps between its operations. */
    void release() {}

    final boolean isInactive() {
        return operation == null;
    }

    final void activate(io.oriel.Request started) {
        operation = started;
    }

    final Errhandler handler() {
        return handler.get();
    }

    /** Tells whether the operation is complete, and waits for that first if asked to. */
    private boolean complete(boolean wait) throws MPIException {
        InitState.check();
        io.oriel.Request pending = operation;
        try {
            if (pending != null && wait) {
                pending.await();
            }
            return pending == null || wait || pending.test();
        } catch (OrielException e) {
            operation = null;
            throw handler.get().raise(e);
        }
    }

    private Status status(int index) {
        return operation instanceof MessageRequest message
                ? new Status(message.currentStatus(), message.isCancelled(), index)
                : new Status(
                        Status.NO_MESSAGE,
                        operation instanceof AttachedBuffer.BufferedRequest buffered && buffered.isCancelled(),
                        index);
    }

    private Status take(int index) {
        Status status = status(index);
        operation = null;
        return status;
    }

    private static boolean isCompleteAmong(Request[] requests, int index) throws MPIException {
        try {
            return requests[index].complete(false);
        } catch (MPIException e) {
            throw inStatus(index, e);
        }
    }

    private static MPIException inStatus(int index, MPIException cause) {
        return new MPIException(MPI.ERR_IN_STATUS, "request " + index + " failed: " + cause.getMessage(), cause);
    }

    /** Returns once one of the requests has completed or failed. A test then finds out which. */
    private static void awaitOne(Request[] requests) throws MPIException {
        io.oriel.@Nullable Request[] operations = new io.oriel.Request[requests.length];
        Arrays.setAll(operations, i -> requests[i].operation);
        try {
            io.oriel.Request.awaitAny(operations);
        } catch (OrielException e) {
            if (Arrays.stream(requests).noneMatch(Request::hasFailed)) {
                throw Errhandler.general().raise(e);
            }
        }
    }

    private boolean hasFailed() {
        try {
            var _ = operation != null && operation.test();
            return false;
        } catch (OrielException _) {
            return true;
        }
    }

    private static boolean allInactive(Request[] requests) throws MPIException {
        return Arrays.stream(checked(requests)).allMatch(Request::isInactive);
    }

    static Request[] checked(Request @Nullable [] requests) throws MPIException {
        InitState.check();
        if (requests == null || Arrays.asList(requests).contains(null)) {
            String what = requests == null ? "the array of requests is null" : "a request in the array is null";
            throw Errhandler.general()
                    .raise(new MPIException(MPI.ERR_REQUEST, what + "; for no request, use MPI.REQUEST_NULL", null));
        }
        return requests;
    }

    private static int @Nullable [] indices(Status @Nullable [] statuses) {
        return statuses == null
                ? null
                : Arrays.stream(statuses).mapToInt(Status::getIndex).toArray();
    }
}
