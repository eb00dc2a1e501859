package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.DeviceChoice;
import io.oriel.rdma.ofi.FabricAbi.FiDomainAttr;
import io.oriel.rdma.ofi.FabricAbi.FiEpAttr;
import io.oriel.rdma.ofi.FabricAbi.FiInfo;
import io.oriel.rdma.ofi.FabricAbi.FiRxAttr;
import io.oriel.rdma.ofi.FabricAbi.FiTxAttr;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.TransportProvider.Parameters;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Asks libfabric what it offers, and chooses the provider and the device for one rank. */
record ProviderSelector(
        Libfabric library,
        FabricHints fabricHints,
        Parameters parameters,
        @Nullable ListenInterface listenInterface) {

    /** The TCP provider can inject this many bytes, which saves it a completion. Unless asked, it offers half as many. */
    private static final long TCP_INJECT_BYTES = 128;

    /** Returns libfabric's first choice of provider, with atomics and scalable endpoints if it has them. */
    FabricInfo choose() {
        long caps = FabricAbi.FI_MSG | FabricAbi.FI_RMA;
        if (!parameters.singleNode()) {
            // Asking for local traffic too costs efa its descriptor, so it is asked for only if there will be some.
            caps |= FabricAbi.FI_REMOTE_COMM | (parameters.withinNode() ? FabricAbi.FI_LOCAL_COMM : 0);
        }
        FabricInfo chosen = find(caps, fabricHints.provider());
        if (chosen == null) {
            throw noProvider();
        }
        // A device's atomics also update the memory of its own node.
        boolean loopsBack = !parameters.singleNode() && !chosen.traits().atomicsByCpu();
        long atomics = FabricAbi.FI_ATOMIC | (loopsBack ? FabricAbi.FI_LOCAL_COMM : 0);
        boolean scalable = chosen.maxContexts() > 1 && chosen.traits().allowsFurtherWorkers();
        for (long more : new long[] {atomics, scalable ? FabricAbi.FI_NAMED_RX_CTX : 0}) {
            FabricInfo better = more == 0 ? null : find(caps | more, chosen.name());
            if (better != null) {
                chosen.close();
                chosen = better;
                caps |= more;
            }
        }
        return chosen;
    }

    private OrielException noProvider() {
        String filter = parameters.config().find("FI_PROVIDER");
        String device = DeviceChoice.of(parameters);
        String where = listenInterface == null ? "beyond this node" : "on interface " + listenInterface.name();
        return new OrielException(
                ErrorClass.OTHER,
                "%s has no provider with reliable messages and RMA %s: %s"
                        .formatted(
                                library,
                                device == null
                                        ? where
                                        : "on the device \"" + device + "\" that " + DeviceChoice.SETTING + " names",
                                filter == null
                                        ? "fi_info lists what it has, and " + ListenInterface.SETTING
                                                + " chooses an interface"
                                        : "FI_PROVIDER is \"" + filter
                                                + "\"; unset it, or name one other than net that \"fi_info -l\" lists"));
    }

    private @Nullable FabricInfo find(long caps, @Nullable String name) {
        if (listenInterface == null || DeviceChoice.of(parameters) != null) {
            return find(
                    caps,
                    name,
                    null,
                    offer -> listenInterface != null || !offer.device().equals("lo"));
        }
        // A provider with an address format of its own listens on no IP interface. Between nodes it keeps its rank in
        // libfabric's order, or naming an interface would always choose TCP.
        FabricInfo first = parameters.singleNode() ? null : find(caps, name, null, _ -> true);
        if (first != null && !first.usesIp() && !first.name().startsWith("verbs")) {
            return first;
        }
        if (first != null) {
            first.close();
        }
        FabricInfo bound = find(caps, name, listenInterface.address().getHostAddress(), FabricInfo::usesIp);
        return bound != null ? bound : find(caps, name, null, offer -> !offer.usesIp());
    }

    /** Returns a copy of the best offer that passes a test, or null. */
    private @Nullable FabricInfo find(
            long caps, @Nullable String name, @Nullable String source, Predicate<FabricInfo> test) {
        long list = offers(caps, ProviderTraits.RXM_OVER_TCP.equals(name) ? TCP_INJECT_BYTES : 0, source);
        try {
            List<FabricInfo> offers = new ArrayList<>();
            for (long info = list; info != 0; info = UnsafeMemory.getLong(info + FiInfo.NEXT)) {
                FabricInfo offer = new FabricInfo(library, fabricHints, info);
                // The descriptor of 1.17's "net" provider stays readable for ever, even under ofi_rxm, so an idle rank
                // would spin.
                if ((name == null ? !offer.name().startsWith("net") : name.equals(offer.name())) && test.test(offer)) {
                    offers.add(offer);
                }
            }
            int index = chooseDevice(
                    offers.stream().map(FabricInfo::name).toList(),
                    offers.stream().map(FabricInfo::device).toList(),
                    parameters);
            return index < 0 ? null : offers.get(index).copy();
        } finally {
            library.freeInfo(list);
        }
    }

    /** Returns the index of this rank's offer, given the provider and the device of each, or -1 if none suits. */
    static int chooseDevice(List<String> providers, List<String> devices, Parameters parameters) {
        String wanted = DeviceChoice.of(parameters);
        List<Integer> candidates = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (int i = 0; i < devices.size(); i++) {
            String device = devices.get(i);
            // The efa provider appends the endpoint type to the device's name.
            if (wanted != null && (device.equalsIgnoreCase(wanted) || device.equalsIgnoreCase(wanted + "-rdm"))) {
                return i;
            }
            if (wanted == null && providers.get(i).equals(providers.getFirst()) && seen.add(device)) {
                candidates.add(i);
            }
        }
        if (candidates.isEmpty()) {
            return -1;
        }
        boolean spreads = new ProviderTraits(providers.getFirst()).hasOneNetwork();
        return candidates.get(spreads ? parameters.localRank() % candidates.size() : 0);
    }

    /** Returns a list of {@code fi_info}, which the caller frees, or 0. */
    private long offers(long caps, long injectBytes, @Nullable String source) {
        long hints = hints(caps, injectBytes);
        try (Arena arena = Arena.ofConfined()) {
            long out = arena.allocate(Long.BYTES, Long.BYTES).address();
            long node = source == null ? 0 : arena.allocateFrom(source).address();
            long flags = source == null ? 0 : FabricAbi.FI_SOURCE;
            int result = (int) NativeCalls.call(
                    library.function("fi_getinfo"), library.interfaceVersion(), node, 0, flags, hints, out);
            if (result == -FabricAbi.FI_ENODATA) {
                return 0;
            }
            library.check("fi_getinfo", result);
            return UnsafeMemory.getLong(out);
        } finally {
            library.freeInfo(hints);
        }
    }

    private long hints(long caps, long injectBytes) {
        long hints = library.copyInfo(0);
        UnsafeMemory.putLong(hints + FiInfo.CAPS, caps);
        UnsafeMemory.putLong(hints + FiInfo.MODE, FabricAbi.FI_CONTEXT | FabricAbi.FI_CONTEXT2);
        UnsafeMemory.putInt(UnsafeMemory.getLong(hints + FiInfo.EP_ATTR) + FiEpAttr.TYPE, FabricAbi.FI_EP_RDM);
        long transmit = UnsafeMemory.getLong(hints + FiInfo.TX_ATTR);
        UnsafeMemory.putLong(transmit + FiTxAttr.OP_FLAGS, FabricAbi.FI_DELIVERY_COMPLETE);
        UnsafeMemory.putLong(transmit + FiTxAttr.MSG_ORDER, FabricAbi.FI_ORDER_SAS);
        UnsafeMemory.putLong(transmit + FiTxAttr.INJECT_SIZE, injectBytes);
        UnsafeMemory.putLong(UnsafeMemory.getLong(hints + FiInfo.RX_ATTR) + FiRxAttr.MSG_ORDER, FabricAbi.FI_ORDER_SAS);
        long domain = UnsafeMemory.getLong(hints + FiInfo.DOMAIN_ATTR);
        // A worker holds a lock around all its calls, so the provider needs locks only where workers share a domain.
        boolean shared = (caps & FabricAbi.FI_NAMED_RX_CTX) != 0;
        UnsafeMemory.putInt(
                domain + FiDomainAttr.THREADING, shared ? FabricAbi.FI_THREAD_SAFE : FabricAbi.FI_THREAD_DOMAIN);
        UnsafeMemory.putInt(domain + FiDomainAttr.RESOURCE_MGMT, FabricAbi.FI_RM_ENABLED);
        UnsafeMemory.putInt(domain + FiDomainAttr.MR_MODE, fabricHints.offeredModes());
        return hints;
    }
}
