package io.oriel.rdma.ofi;

import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ofi.FabricAbi.FiDomainAttr;
import io.oriel.rdma.ofi.FabricAbi.FiEpAttr;
import io.oriel.rdma.ofi.FabricAbi.FiFabricAttr;
import io.oriel.rdma.ofi.FabricAbi.FiInfo;
import io.oriel.rdma.ofi.FabricAbi.FiRxAttr;
import io.oriel.rdma.ofi.FabricAbi.FiTxAttr;

/** One {@code struct fi_info}, which describes a provider and its limits. Only a {@link #copy} is closed. */
final class FabricInfo implements AutoCloseable {
    private static final long ANY_ORDER =
            FabricAbi.FI_ORDER_RAR | FabricAbi.FI_ORDER_RAW | FabricAbi.FI_ORDER_WAR | FabricAbi.FI_ORDER_WAW;
    private static final long ATOMIC_ORDER = FabricAbi.FI_ORDER_ATOMIC_RAR
            | FabricAbi.FI_ORDER_ATOMIC_RAW
            | FabricAbi.FI_ORDER_ATOMIC_WAR
            | FabricAbi.FI_ORDER_ATOMIC_WAW;

    private final Libfabric library;
    private final FabricHints fabricHints;
    private final long info;

    FabricInfo(Libfabric library, FabricHints fabricHints, long info) {
        this.library = library;
        this.fabricHints = fabricHints;
        this.info = info;
    }

    FabricInfo copy() {
        FabricInfo copy = new FabricInfo(library, fabricHints, library.copyInfo(info));
        // The provider can confirm delivery. Ask for that in each RMA call and not by default, because a message needs
        // no such reply.
        UnsafeMemory.putLong(copy.member(FiInfo.TX_ATTR, FiTxAttr.OP_FLAGS), 0);
        return copy;
    }

    /** Returns a copy that describes a scalable endpoint with that many transmit and receive contexts. */
    FabricInfo withContexts(int contexts) {
        FabricInfo copy = copy();
        UnsafeMemory.putLong(copy.member(FiInfo.EP_ATTR, FiEpAttr.TX_CTX_CNT), contexts);
        UnsafeMemory.putLong(copy.member(FiInfo.EP_ATTR, FiEpAttr.RX_CTX_CNT), contexts);
        return copy;
    }

    long info() {
        return info;
    }

    String name() {
        return text(FiInfo.FABRIC_ATTR, FiFabricAttr.PROV_NAME);
    }

    /** Returns the name of the domain, which is that of a device or an interface. */
    String device() {
        return text(FiInfo.DOMAIN_ATTR, FiDomainAttr.NAME);
    }

    ProviderTraits traits() {
        return new ProviderTraits(name());
    }

    boolean offloadsRma() {
        return fabricHints.likeDevice() || traits().offloadsRma();
    }

    /** Returns how many pairs of a transmit and a receive context one endpoint can have. */
    long maxContexts() {
        return Math.min(
                limit(FiInfo.DOMAIN_ATTR, FiDomainAttr.MAX_EP_TX_CTX),
                limit(FiInfo.DOMAIN_ATTR, FiDomainAttr.MAX_EP_RX_CTX));
    }

    boolean hasScalableEndpoints() {
        return maxContexts() > 1
                && traits().allowsFurtherWorkers()
                && (UnsafeMemory.getLong(info + FiInfo.CAPS) & FabricAbi.FI_NAMED_RX_CTX) != 0;
    }

    boolean usesIp() {
        return addressFormat() >= FabricAbi.FI_SOCKADDR && addressFormat() <= FabricAbi.FI_SOCKADDR_IN6;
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
        library.freeInfo(info);
    }

    private long member(int attributes, int offset) {
        return UnsafeMemory.getLong(info + attributes) + offset;
    }

    /** Reads a {@code size_t}, whose largest values stand for no limit. */
    private long limit(int attributes, int offset) {
        long value = UnsafeMemory.getLong(member(attributes, offset));
        return value < 0 ? Long.MAX_VALUE : value;
    }

    private String text(int attributes, int offset) {
        long text = UnsafeMemory.getLong(member(attributes, offset));
        return text == 0 ? "" : UnsafeMemory.ALL.getString(text);
    }
}
