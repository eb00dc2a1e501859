import org.jspecify.annotations.NullMarked;

/** The backends for the network. */
@NullMarked
module io.oriel.rdma {
    requires static org.jspecify;
    requires io.oriel.osc;

    provides io.oriel.spi.BackendProvider with
            io.oriel.rdma.ofi.OfiTransport;
}
