package io.oriel.check.recording;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Request;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ReportingRequestTest {
    private static final class CompleteRequest implements Request {
        @Override
        public boolean test() {
            return true;
        }

        @Override
        public void await() {}
    }

    @Test
    void noWaiterReturnsBeforeTheCompletionIsLogged() throws InterruptedException {
        var firstHasStarted = new CompletableFuture<Boolean>();
        var firstMayGoOn = new CompletableFuture<Boolean>();
        var isLogged = new AtomicBoolean();
        var request = new ReportingRequest(new CompleteRequest(), () -> {
            if (firstHasStarted.complete(true)) {
                firstMayGoOn.join();
            }
            isLogged.set(true);
        });
        Thread first = Thread.ofPlatform().start(request::await);
        try {
            firstHasStarted.join();
            request.await();
            assertTrue(isLogged.get());
        } finally {
            firstMayGoOn.complete(true);
            first.join();
        }
    }
}
