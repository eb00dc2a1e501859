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
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AtomicitySelectorTest {
    @Test
    void onlyADevicesAtomicsAreTheDefaultAndThenTakeTheLocksToo() {
        AtomicCapabilities notTheCpus = (_, _) -> 1;
        for (boolean isDevice : new boolean[] {true, false}) {
            var network = new Capabilities("for the test", isDevice, isDevice, 1, notTheCpus, true);
            var arguments = new CreationArguments(
                    Flavor.ALLOCATE, false, null, false, 1, AtomicitySelector.bestOf(notTheCpus), 8, 1, 1);
            AtomicityMode mode = AtomicitySelector.select(new CreationArguments[] {arguments, arguments}, network);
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
        CreationArguments[] all = Stream.of(AtomicityMode.IntegerAtomics.NIC, AtomicityMode.IntegerAtomics.CPU)
                .map(atomics -> new CreationArguments(Flavor.ALLOCATE, false, null, false, 1, atomics, 8, 1, 1))
                .toArray(CreationArguments[]::new);
        var network = new Capabilities("for the test", true, true, 1, (_, _) -> 1, true);
        OrielException refusal = assertThrows(OrielException.class, () -> AtomicitySelector.select(all, network));
        assertEquals(ErrorClass.NOT_SAME, refusal.errorClass());
        assertTrue(refusal.reason().contains("UCX_ATOMIC_MODE"), refusal::reason);
    }
}
