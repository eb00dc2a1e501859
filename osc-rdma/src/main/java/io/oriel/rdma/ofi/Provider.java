package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;
import io.oriel.network.Nic;
import io.oriel.rdma.Native;
import io.oriel.rdma.ofi.Abi.FiDomainAttr;
import io.oriel.rdma.ofi.Abi.FiEpAttr;
import io.oriel.rdma.ofi.Abi.FiFabricAttr;
import io.oriel.rdma.ofi.Abi.FiInfo;
import io.oriel.rdma.ofi.Abi.FiRxAttr;
import io.oriel.rdma.ofi.Abi.FiTxAttr;
import java.lang.foreign.Arena;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The provider that libfabric offers, and what it reports of itself: the owner of one {@code struct fi_info}. */
final class Provider implements AutoCloseable {
    private static final long ANY_ORDER = Abi.FI_ORDER_RAR | Abi.FI_ORDER_RAW | Abi.FI_ORDER_WAR | Abi.FI_ORDER_WAW;
    private static final long ATOMIC_ORDER =
            Abi.FI_ORDER_ATOMIC_RAR | Abi.FI_ORDER_ATOMIC_RAW | Abi.FI_ORDER_ATOMIC_WAR | Abi.FI_ORDER_ATOMIC_WAW;

    static final String RXM_OVER_TCP = "tcp;ofi_rxm";

    /** What that provider can inject, which saves it a completion; unasked, it offers half. */
    private static final long TCP_INJECT_BYTES = 128;

    private final Library library;
    private final Wishes wishes;
    private final long info;

    private Provider(Library library, Wishes wishes, long info) {
        this.library = library;
        this.wishes = wishes;
        this.info = info;
        // Having found a provider that can confirm delivery, ask for that call by call: a message needs no such reply.
        Raw.putLong(member(FiInfo.TX_ATTR, FiTxAttr.OP_FLAGS), 0);
    }

    /**
     * Returns libfabric's first choice, with atomics if it has them.
     *
     * @param nic where to listen, or null for the provider's default
     */
    static Provider choose(Library library, Wishes wishes, boolean oneNode, @Nullable Nic nic) {
        long caps = Abi.FI_MSG | Abi.FI_RMA | (oneNode ? 0 : Abi.FI_REMOTE_COMM);
        Provider plain = find(library, wishes, caps, nic, wishes.provider());
        if (plain == null) {
            String filter = System.getenv("FI_PROVIDER");
            throw new OrielException(
                    ErrorClass.OTHER,
                    "%s has no provider with reliable messages and RMA %s: %s"
                            .formatted(
                                    library,
                                    nic == null ? "beyond this node" : "on interface " + nic.name(),
                                    filter == null
                                            ? "fi_info lists what it has, and " + Nic.SETTING + " chooses an interface"
                                            : "FI_PROVIDER is \"" + filter
                                                    + "\"; unset it, or name one other than net that \"fi_info -l\" lists"));
        }
        Provider atomic = find(library, wishes, caps | Abi.FI_ATOMIC, nic, plain.name());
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
        return Raw.getInt(info + FiInfo.ADDR_FORMAT);
    }

    int addressVectorType() {
        return Raw.getInt(member(FiInfo.DOMAIN_ATTR, FiDomainAttr.AV_TYPE));
    }

    boolean claimsAtomics() {
        return (Raw.getLong(info + FiInfo.CAPS) & Abi.FI_ATOMIC) != 0;
    }

    /** Tells whether it has no thread that moves data. The variable gives it one, whatever it reports. */
    boolean worksOnlyWhenCalled() {
        return Raw.getInt(member(FiInfo.DOMAIN_ATTR, FiDomainAttr.DATA_PROGRESS)) == Abi.FI_PROGRESS_MANUAL
                && System.getenv("FI_OFI_RXM_DATA_AUTO_PROGRESS") == null;
    }

    /** Tells whether atomics of up to that size apply in the order in which they were started. */
    boolean ordersAtomics(long bytes) {
        long order = Raw.getLong(member(FiInfo.TX_ATTR, FiTxAttr.MSG_ORDER));
        return ((order & ANY_ORDER) == ANY_ORDER || (order & ATOMIC_ORDER) == ATOMIC_ORDER)
                && limit(FiInfo.EP_ATTR, FiEpAttr.MAX_ORDER_RAW_SIZE) >= bytes
                && limit(FiInfo.EP_ATTR, FiEpAttr.MAX_ORDER_WAR_SIZE) >= bytes
                && limit(FiInfo.EP_ATTR, FiEpAttr.MAX_ORDER_WAW_SIZE) >= bytes;
    }

    /** Tells whether a registration mode is in force. */
    boolean demands(int mode) {
        int modes = Raw.getInt(member(FiInfo.DOMAIN_ATTR, FiDomainAttr.MR_MODE));
        if ((modes & Abi.FI_MR_BASIC) != 0) {
            modes |= Abi.FI_MR_VIRT_ADDR | Abi.FI_MR_ALLOCATED | Abi.FI_MR_PROV_KEY;
        }
        return ((modes | wishes.imposedModes()) & mode) != 0;
    }

    /** Returns the bits that a key may have. */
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

    long pieceBytes() {
        return Math.min(wishes.pieceBytes(), limit(FiInfo.EP_ATTR, FiEpAttr.MAX_MSG_SIZE));
    }

    @Override
    public void close() {
        free(library, info);
    }

    private long member(int attributes, int offset) {
        return Raw.getLong(info + attributes) + offset;
    }

    /** Reads a {@code size_t}, whose largest values stand for no limit. */
    private long limit(int attributes, int offset) {
        long value = Raw.getLong(member(attributes, offset));
        return value < 0 ? Long.MAX_VALUE : value;
    }

    private static @Nullable Provider find(
            Library library, Wishes wishes, long caps, @Nullable Nic nic, @Nullable String name) {
        // The descriptor of 1.17's "net" stays readable for good, even under ofi_rxm, so an idle rank would spin.
        LongPredicate named = info -> name == null ? !name(info).startsWith("net") : name.equals(name(info));
        long injectBytes = RXM_OVER_TCP.equals(name) ? TCP_INJECT_BYTES : 0;
        long found;
        if (nic == null) {
            found = first(library, wishes, caps, injectBytes, null, named.and(info -> !isLoopback(info)));
        } else {
            found = first(
                    library, wishes, caps, injectBytes, nic.address().getHostAddress(), named.and(Provider::usesIp));
            if (found == 0) {
                // A provider with addresses of its own kind listens on no interface.
                found = first(library, wishes, caps, injectBytes, null, named.and(info -> !usesIp(info)));
            }
        }
        return found == 0 ? null : new Provider(library, wishes, found);
    }

    /** Returns a copy of the first offer that passes the test, or 0. */
    private static long first(
            Library library, Wishes wishes, long caps, long injectBytes, @Nullable String source, LongPredicate test) {
        long hints = hints(library, wishes, caps);
        Raw.putLong(Raw.getLong(hints + FiInfo.TX_ATTR) + FiTxAttr.INJECT_SIZE, injectBytes);
        long offers = 0;
        try (Arena arena = Arena.ofConfined()) {
            long out = arena.allocate(Long.BYTES, Long.BYTES).address();
            long node = source == null ? 0 : arena.allocateFrom(source).address();
            long flags = source == null ? 0 : Abi.FI_SOURCE;
            int result = (int) Native.call(library.function("fi_getinfo"), Abi.VERSION, node, 0, flags, hints, out);
            if (result != -Abi.FI_ENODATA) {
                library.check("fi_getinfo", result);
                offers = Raw.getLong(out);
            }
            for (long offer = offers; offer != 0; offer = Raw.getLong(offer + FiInfo.NEXT)) {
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

    private static long hints(Library library, Wishes wishes, long caps) {
        long hints = copy(library, 0);
        Raw.putLong(hints + FiInfo.CAPS, caps);
        Raw.putLong(hints + FiInfo.MODE, Abi.FI_CONTEXT | Abi.FI_CONTEXT2);
        Raw.putInt(Raw.getLong(hints + FiInfo.EP_ATTR) + FiEpAttr.TYPE, Abi.FI_EP_RDM);
        long transmit = Raw.getLong(hints + FiInfo.TX_ATTR);
        Raw.putLong(transmit + FiTxAttr.OP_FLAGS, Abi.FI_DELIVERY_COMPLETE);
        Raw.putLong(transmit + FiTxAttr.MSG_ORDER, Abi.FI_ORDER_SAS);
        Raw.putLong(Raw.getLong(hints + FiInfo.RX_ATTR) + FiRxAttr.MSG_ORDER, Abi.FI_ORDER_SAS);
        long domain = Raw.getLong(hints + FiInfo.DOMAIN_ATTR);
        // The backend has one lock around all calls, so the provider can do without its own.
        Raw.putInt(domain + FiDomainAttr.THREADING, Abi.FI_THREAD_DOMAIN);
        Raw.putInt(domain + FiDomainAttr.RESOURCE_MGMT, Abi.FI_RM_ENABLED);
        Raw.putInt(domain + FiDomainAttr.MR_MODE, wishes.offeredModes());
        return hints;
    }

    private static long copy(Library library, long info) {
        long copy = Native.call(library.function("fi_dupinfo"), info, 0, 0);
        library.check("fi_dupinfo", copy == 0 ? -Abi.FI_ENOMEM : 0);
        return copy;
    }

    private static void free(Library library, long info) {
        Native.call(library.function("fi_freeinfo"), info, 0, 0);
    }

    private static String name(long info) {
        return Raw.ALL.getString(Raw.getLong(Raw.getLong(info + FiInfo.FABRIC_ATTR) + FiFabricAttr.PROV_NAME));
    }

    private static boolean usesIp(long info) {
        int format = Raw.getInt(info + FiInfo.ADDR_FORMAT);
        return format >= Abi.FI_SOCKADDR && format <= Abi.FI_SOCKADDR_IN6;
    }

    private static boolean isLoopback(long info) {
        long domain = Raw.getLong(Raw.getLong(info + FiInfo.DOMAIN_ATTR) + FiDomainAttr.NAME);
        return domain != 0 && Raw.ALL.getString(domain).equals("lo");
    }
}
