package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ofi.FabricAbi.FiDomainAttr;
import io.oriel.rdma.ofi.FabricAbi.FiEpAttr;
import io.oriel.rdma.ofi.FabricAbi.FiFabricAttr;
import io.oriel.rdma.ofi.FabricAbi.FiInfo;
import io.oriel.rdma.ofi.FabricAbi.FiRxAttr;
import io.oriel.rdma.ofi.FabricAbi.FiTxAttr;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.TransportProvider.Parameters;
import java.lang.foreign.Arena;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Owns one {@code struct fi_info}, which describes the chosen provider and its limits. */
final class FabricInfo implements AutoCloseable {
    private static final long ANY_ORDER =
            FabricAbi.FI_ORDER_RAR | FabricAbi.FI_ORDER_RAW | FabricAbi.FI_ORDER_WAR | FabricAbi.FI_ORDER_WAW;
    private static final long ATOMIC_ORDER = FabricAbi.FI_ORDER_ATOMIC_RAR
            | FabricAbi.FI_ORDER_ATOMIC_RAW
            | FabricAbi.FI_ORDER_ATOMIC_WAR
            | FabricAbi.FI_ORDER_ATOMIC_WAW;

    private static final String RXM_OVER_TCP = "tcp;ofi_rxm";

    /**
     * The TCP provider can inject this many bytes, which saves it a completion. Unless asked, it offers half as many.
     */
    private static final long TCP_INJECT_BYTES = 128;

    private final Libfabric library;
    private final FabricHints fabricHints;
    private final long info;

    private FabricInfo(Libfabric library, FabricHints fabricHints, long info) {
        this.library = library;
        this.fabricHints = fabricHints;
        this.info = info;
        // The provider can confirm delivery. Ask for that in each RMA call and not by default, because a message needs
        // no such reply.
        UnsafeMemory.putLong(member(FiInfo.TX_ATTR, FiTxAttr.OP_FLAGS), 0);
    }

    /**
     * Returns libfabric's first choice of provider, with atomics if it has them.
     *
     * @param listenInterface the interface to listen on, or null for the provider's default
     */
    static FabricInfo choose(
            Libfabric library,
            FabricHints fabricHints,
            Parameters parameters,
            @Nullable ListenInterface listenInterface) {
        long caps = FabricAbi.FI_MSG | FabricAbi.FI_RMA | (parameters.singleNode() ? 0 : FabricAbi.FI_REMOTE_COMM);
        FabricInfo plain = find(library, fabricHints, caps, listenInterface, fabricHints.provider());
        if (plain == null) {
            String filter = parameters.config().find("FI_PROVIDER");
            throw new OrielException(
                    ErrorClass.OTHER,
                    "%s has no provider with reliable messages and RMA %s: %s"
                            .formatted(
                                    library,
                                    listenInterface == null
                                            ? "beyond this node"
                                            : "on interface " + listenInterface.name(),
                                    filter == null
                                            ? "fi_info lists what it has, and " + ListenInterface.SETTING
                                                    + " chooses an interface"
                                            : "FI_PROVIDER is \"" + filter
                                                    + "\"; unset it, or name one other than net that \"fi_info -l\" lists"));
        }
        FabricInfo atomic = find(library, fabricHints, caps | FabricAbi.FI_ATOMIC, listenInterface, plain.name());
        if (atomic == null) {
            return plain;
        }
        plain.close();
        return atomic;
    }

    long info() {
        return info;
    }

    String name() {
        return name(info);
    }

    int addressFormat() {
        return UnsafeMemory.getInt(info + FiInfo.ADDR_FORMAT);
    }

    int addressVectorType() {
        return UnsafeMemory.getInt(member(FiInfo.DOMAIN_ATTR, FiDomainAttr.AV_TYPE));
    }

    boolean claimsAtomics() {
        return (UnsafeMemory.getLong(info + FiInfo.CAPS) & FabricAbi.FI_ATOMIC) != 0;
    }

    /** Tells whether atomics of up to a given size are applied in the order in which they were started. */
    boolean ordersAtomics(long bytes) {
        long order = UnsafeMemory.getLong(member(FiInfo.TX_ATTR, FiTxAttr.MSG_ORDER));
        return ((order & ANY_ORDER) == ANY_ORDER || (order & ATOMIC_ORDER) == ATOMIC_ORDER)
                && limit(FiInfo.EP_ATTR, FiEpAttr.MAX_ORDER_RAW_SIZE) >= bytes
                && limit(FiInfo.EP_ATTR, FiEpAttr.MAX_ORDER_WAR_SIZE) >= bytes
                && limit(FiInfo.EP_ATTR, FiEpAttr.MAX_ORDER_WAW_SIZE) >= bytes;
    }

    /** Tells whether a registration mode is in force. */
    boolean requiresMrMode(int mode) {
        int modes = UnsafeMemory.getInt(member(FiInfo.DOMAIN_ATTR, FiDomainAttr.MR_MODE));
        if ((modes & FabricAbi.FI_MR_BASIC) != 0) {
            modes |= FabricAbi.FI_MR_VIRT_ADDR | FabricAbi.FI_MR_ALLOCATED | FabricAbi.FI_MR_PROV_KEY;
        }
        return ((modes | fabricHints.imposedModes()) & mode) != 0;
    }

    /** Returns the bits that a remote key may have. */
    long keyMask() {
        long bytes = limit(FiInfo.DOMAIN_ATTR, FiDomainAttr.MR_KEY_SIZE);
        return bytes == 0 || bytes >= Long.BYTES ? -1 : (1L << (bytes * Byte.SIZE)) - 1;
    }

    long injectBytes() {
        return limit(FiInfo.TX_ATTR, FiTxAttr.INJECT_SIZE);
    }

    long maxReceives() {
        return limit(FiInfo.RX_ATTR, FiRxAttr.SIZE);
    }

    long fragmentBytes() {
        return Math.min(fabricHints.fragmentBytes(), limit(FiInfo.EP_ATTR, FiEpAttr.MAX_MSG_SIZE));
    }

    @Override
    public void close() {
        free(library, info);
    }

    private long member(int attributes, int offset) {
        return UnsafeMemory.getLong(info + attributes) + offset;
    }

    /** Reads a {@code size_t}, whose largest values stand for no limit. */
    private long limit(int attributes, int offset) {
        long value = UnsafeMemory.getLong(member(attributes, offset));
        return value < 0 ? Long.MAX_VALUE : value;
    }

    private static @Nullable FabricInfo find(
            Libfabric library,
            FabricHints fabricHints,
            long caps,
            @Nullable ListenInterface listenInterface,
            @Nullable String name) {
        // The descriptor of 1.17's "net" provider stays readable for ever, even under ofi_rxm, so an idle rank would
        // spin.
        LongPredicate named = info -> name == null ? !name(info).startsWith("net") : name.equals(name(info));
        long injectBytes = RXM_OVER_TCP.equals(name) ? TCP_INJECT_BYTES : 0;
        long found;
        if (listenInterface == null) {
            found = first(library, fabricHints, caps, injectBytes, null, named.and(info -> !isLoopback(info)));
        } else {
            found = first(
                    library,
                    fabricHints,
                    caps,
                    injectBytes,
                    listenInterface.address().getHostAddress(),
                    named.and(FabricInfo::usesIp));
            if (found == 0) {
                // A provider with its own address format listens on no IP interface.
                found = first(library, fabricHints, caps, injectBytes, null, named.and(info -> !usesIp(info)));
            }
        }
        return found == 0 ? null : new FabricInfo(library, fabricHints, found);
    }

    /** Returns a copy of the first {@code fi_info} in a list that passes the test, or 0. */
    private static long first(
            Libfabric library,
            FabricHints fabricHints,
            long caps,
            long injectBytes,
            @Nullable String source,
            LongPredicate test) {
        long hints = hints(library, fabricHints, caps);
        UnsafeMemory.putLong(UnsafeMemory.getLong(hints + FiInfo.TX_ATTR) + FiTxAttr.INJECT_SIZE, injectBytes);
        long offers = 0;
        try (Arena arena = Arena.ofConfined()) {
            long out = arena.allocate(Long.BYTES, Long.BYTES).address();
            long node = source == null ? 0 : arena.allocateFrom(source).address();
            long flags = source == null ? 0 : FabricAbi.FI_SOURCE;
            int result = (int)
                    NativeCalls.call(library.function("fi_getinfo"), FabricAbi.VERSION, node, 0, flags, hints, out);
            if (result != -FabricAbi.FI_ENODATA) {
                library.check("fi_getinfo", result);
                offers = UnsafeMemory.getLong(out);
            }
            for (long offer = offers; offer != 0; offer = UnsafeMemory.getLong(offer + FiInfo.NEXT)) {
                if (test.test(offer)) {
                    return copy(library, offer);
                }
            }
            return 0;
        } finally {
            free(library, offers);
            free(library, hints);
        }
    }

    private static long hints(Libfabric library, FabricHints fabricHints, long caps) {
        long hints = copy(library, 0);
        UnsafeMemory.putLong(hints + FiInfo.CAPS, caps);
        UnsafeMemory.putLong(hints + FiInfo.MODE, FabricAbi.FI_CONTEXT | FabricAbi.FI_CONTEXT2);
        UnsafeMemory.putInt(UnsafeMemory.getLong(hints + FiInfo.EP_ATTR) + FiEpAttr.TYPE, FabricAbi.FI_EP_RDM);
        long transmit = UnsafeMemory.getLong(hints + FiInfo.TX_ATTR);
        UnsafeMemory.putLong(transmit + FiTxAttr.OP_FLAGS, FabricAbi.FI_DELIVERY_COMPLETE);
        UnsafeMemory.putLong(transmit + FiTxAttr.MSG_ORDER, FabricAbi.FI_ORDER_SAS);
        UnsafeMemory.putLong(UnsafeMemory.getLong(hints + FiInfo.RX_ATTR) + FiRxAttr.MSG_ORDER, FabricAbi.FI_ORDER_SAS);
        long domain = UnsafeMemory.getLong(hints + FiInfo.DOMAIN_ATTR);
        // The transport holds one lock around all calls, so the provider needs no locks of its own.
        UnsafeMemory.putInt(domain + FiDomainAttr.THREADING, FabricAbi.FI_THREAD_DOMAIN);
        UnsafeMemory.putInt(domain + FiDomainAttr.RESOURCE_MGMT, FabricAbi.FI_RM_ENABLED);
        UnsafeMemory.putInt(domain + FiDomainAttr.MR_MODE, fabricHints.offeredModes());
        return hints;
    }

    private static long copy(Libfabric library, long info) {
        long copy = NativeCalls.call(library.function("fi_dupinfo"), info, 0, 0);
        library.check("fi_dupinfo", copy == 0 ? -FabricAbi.FI_ENOMEM : 0);
        return copy;
    }

    private static void free(Libfabric library, long info) {
        NativeCalls.call(library.function("fi_freeinfo"), info, 0, 0);
    }

    private static String name(long info) {
        return UnsafeMemory.ALL.getString(
                UnsafeMemory.getLong(UnsafeMemory.getLong(info + FiInfo.FABRIC_ATTR) + FiFabricAttr.PROV_NAME));
    }

    private static boolean usesIp(long info) {
        int format = UnsafeMemory.getInt(info + FiInfo.ADDR_FORMAT);
        return format >= FabricAbi.FI_SOCKADDR && format <= FabricAbi.FI_SOCKADDR_IN6;
    }

    private static boolean isLoopback(long info) {
        long domain = UnsafeMemory.getLong(UnsafeMemory.getLong(info + FiInfo.DOMAIN_ATTR) + FiDomainAttr.NAME);
        return domain != 0 && UnsafeMemory.ALL.getString(domain).equals("lo");
    }
}
