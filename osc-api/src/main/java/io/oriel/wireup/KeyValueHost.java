package io.oriel.wireup;

import io.oriel.spi.Host;
import java.util.function.IntFunction;

/** A host that can fetch one rank's bytes without gathering those of all, as a launcher's key-value store can. */
public interface KeyValueHost extends Host {
    /**
     * Stores this rank's bytes. All ranks call it once between the same two collective calls. Once the next collective call has returned, any thread may look up any
     * rank's bytes with the result. A look-up waits while another thread is in a collective call of this host.
     */
    IntFunction<byte[]> publish(byte[] mine);
}
