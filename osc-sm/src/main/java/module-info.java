import org.jspecify.annotations.NullMarked;

/** The backend for ranks on one node: mapped memory, cross-memory copy and message rings. */
@NullMarked
module io.oriel.sm {
    requires static org.jspecify;
    requires io.oriel.osc;

    provides io.oriel.backend.Allocator with
            io.oriel.sm.NodeAllocator;
    provides io.oriel.backend.BackendProvider with
            io.oriel.sm.NodeTransport;
}
