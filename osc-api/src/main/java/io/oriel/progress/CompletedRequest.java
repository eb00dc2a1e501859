package io.oriel.progress;

import io.oriel.Request;
import java.lang.invoke.VarHandle;

/** The request of an operation that was complete when its call returned. */
public enum CompletedRequest implements Request {
    REQUEST;

    @Override
    public boolean test() {
        await();
        return true;
    }

    /** The fence keeps the JIT from hoisting a get out of a loop that polls with requests. */
    @Override
    public void await() {
        VarHandle.acquireFence();
    }
}
