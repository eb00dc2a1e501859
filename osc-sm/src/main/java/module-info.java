import org.jspecify.annotations.NullMarked;

/** The transport for ranks on one node, which uses mapped memory, cross-memory attach and message rings. */
@NullMarked
module io.oriel.sm {
    requires static org.jspecify;
    requires io.oriel.osc;

    provides io.oriel.transport.SharedMemoryAllocator with
            io.oriel.sm.SmAllocator;
    provides io.oriel.transport.TransportProvider with
            io.oriel.sm.SmProvider;
}
