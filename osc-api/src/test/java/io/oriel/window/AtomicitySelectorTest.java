package io.oriel.window;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.am.AmEndpoint;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.peer.PeerProtocols;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Transport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AtomicitySelectorTest {
    @Test
    void onlyADevicesAtomicsAreTheDefaultAndThenTakeTheLocksToo() {
        AtomicCapabilities notTheCpus = (_, _) -> 1;
        for (boolean isDevice : new boolean[] {true, false}) {
            var network = new Capabilities(
                    "for the test",
                    isDevice,
                    isDevice,
                    isDevice ? 1 : Transport.STANDARD_MESSAGE_BYTES,
                    Transport.STANDARD_MESSAGE_BYTES,
                    notTheCpus,
                    true);
            var mode = new AtomicityMode(AtomicitySelector.select(Flavor.ALLOCATE, null, network), false);
            PeerProtocols protocols =
                    PeerProtocols.choose(network, notTheCpus, mode, PeerProtocols.Memory.REGISTERED, true);
            assertEquals(
                    isDevice ? PeerProtocols.NetworkAtomics.ALWAYS : PeerProtocols.NetworkAtomics.NEVER,
                    protocols.atomics());
            assertEquals(isDevice, protocols.networkLocks());
            assertEquals(isDevice ? 0 : AmEndpoint.MAX_SHORT_BYTES, protocols.maxShortBytes());
        }
    }

    @Test
    void ranksWithDifferentAtomicsCannotCreateAWindow() {
        byte[][] all = Stream.of(AtomicityMode.IntegerAtomics.NIC, AtomicityMode.IntegerAtomics.CPU)
                .map(atomics -> new CreationSummary(
                                0,
                                1,
                                Flavor.ALLOCATE,
                                null,
                                atomics,
                                new AtomicityMode(AtomicityMode.IntegerAtomics.MESSAGE, false),
                                1,
                                1,
                                false,
                                true,
                                0,
                                new byte[Integer.BYTES])
                        .toBytes())
                .toArray(byte[][]::new);
        OrielException refusal = assertThrows(OrielException.class, () -> CreationSummary.combine(all[0], all[1]));
        assertEquals(ErrorClass.NOT_SAME, refusal.errorClass());
        assertTrue(refusal.reason().contains("UCX_ATOMIC_MODE"), refusal::reason);
    }
}
