package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A persistent request. It is inactive until it is started, and again once a call has reported its completion. Only {@link #free} makes it null. */
public final class Prequest extends Request {
    private @Nullable Supplier<? extends io.oriel.Request> operation;

    Prequest(Supplier<? extends io.oriel.Request> operation, Supplier<Errhandler> handler) {
        super(null, handler);
        this.operation = operation;
    }

    /** Starts the operation. The request must be inactive. */
    public void start() throws MPIException {
        handler().run(() -> activate(checkInactive().get()));
    }

    /** Starts each request in turn, after checking that all are inactive. */
    public static void startAll(Prequest[] requests) throws MPIException {
        checked(requests);
        for (Prequest request : requests) {
            request.handler().run(request::checkInactive);
        }
        for (Prequest request : requests) {
            request.start();
        }
    }

    @Override
    void release() {
        operation = null;
    }

    @Override
    boolean isPersistent() {
        return operation != null;
    }

    private Supplier<? extends io.oriel.Request> checkInactive() {
        if (operation == null || !isInactive()) {
            throw new OrielException(
                    ErrorClass.REQUEST,
                    operation == null
                            ? "the request was freed"
                            : "the request is active: wait for it before starting it again");
        }
        return operation;
    }
}
