import org.jspecify.annotations.NullMarked;

/** The transports for the network, on libfabric and on UCX. */
@NullMarked
@SuppressWarnings("requires-automatic") // jucx has no module descriptor.
module io.oriel.rdma {
    requires static jucx;
    requires static org.jspecify;
    requires io.oriel.osc;

    provides io.oriel.transport.NetworkProvider with
            io.oriel.rdma.ofi.OfiProvider,
            io.oriel.rdma.ucx.UcxProvider;
}
