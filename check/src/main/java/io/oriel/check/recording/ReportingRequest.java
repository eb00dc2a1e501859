package io.oriel.check.recording;

import io.oriel.Request;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** A request that runs an action when the application first learns that it is complete. */
final class ReportingRequest implements Request {
    private final Request request;
    private final Runnable onComplete;
    private final AtomicBoolean isReported = new AtomicBoolean();

    ReportingRequest(Request request, Runnable onComplete) {
        this.request = request;
        this.onComplete = onComplete;
    }

    @Override
    public boolean test() {
        return report(request.test());
    }

    @Override
    public void await() {
        request.await();
        report(true);
    }

    @Override
    public boolean await(Duration timeout) throws InterruptedException {
        return report(request.await(timeout));
    }

    private boolean report(boolean isComplete) {
        if (isComplete && isReported.compareAndSet(false, true)) {
            onComplete.run();
        }
        return isComplete;
    }
}
