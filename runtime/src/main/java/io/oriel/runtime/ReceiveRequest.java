package io.oriel.runtime;

import io.oriel.Request;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.RecvRequest;

/** A receive in progress. It is complete once the message is in its buffer. */
public sealed interface ReceiveRequest extends Request permits RecvRequest {
    /**
     * Waits until the receive is complete, and returns its status.
     *
     * @throws OrielException if the receive failed
     */
    Status status();
}
