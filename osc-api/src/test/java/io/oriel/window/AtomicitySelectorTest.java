package io.oriel.window;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.am.AmEndpoint;
import io.oriel.peer.PeerProtocols;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import org.junit.jupiter.api.Test;

class AtomicitySelectorTest {
    @Test
    void onlyADevicesAtomicsAreTheDefaultAndThenTakeTheLocksToo() {
        AtomicCapabilities notTheCpus = (_, _) -> 1;
        for (boolean isDevice : new boolean[] {true, false}) {
            var network = new Capabilities("for the test", isDevice, isDevice, 1, notTheCpus, true);
            var arguments = new CreationArguments(
                    Flavor.ALLOCATE, false, null, false, AtomicitySelector.bestOf(notTheCpus), 8, 1, 1);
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
}
