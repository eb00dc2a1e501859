package io.oriel.check.recording;

import io.oriel.Request;
import java.time.Duration;

/** A request that runs an action when the application first learns that it is complete. Threads that learn it together each run the action. */
final class ReportingRequest implements Request {
    private final Request request;
    private final Runnable onComplete;
    private volatile boolean isReported;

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
        // The flag is set last, so that no thread goes on to use the buffer before the action has run.
        if (isComplete && !isReported) {
            onComplete.run();
            isReported = true;
        }
        return isComplete;
    }
}
