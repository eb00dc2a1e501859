package io.oriel.transfer;

import io.oriel.accumulate.Accumulator;
import io.oriel.accumulate.Combiner;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.peer.Target;

/** Carries out a transfer, at once, on memory that this process can address. */
final class MappedRoute {
    private final Accumulator accumulator;

    MappedRoute(Accumulator accumulator) {
        this.accumulator = accumulator;
    }

    /** Carries out a transfer whose displacement is at {@code address}. */
    void perform(Transfer transfer, Target target, long address) {
        Operand origin = transfer.origin;
        Operand result = transfer.result;
        LayoutCursor local = transfer.localCursor;
        switch (transfer.kind) {
            case PUT ->
                Copy.layouts(origin.base(), origin.bytes(local), null, transfer.target(address), transfer.outgoing);
            case GET ->
                Copy.layouts(null, transfer.target(address), result.base(), result.bytes(local), transfer.incoming);
            case ACCUMULATE -> accumulate(transfer, target, transfer.target(address));
            case COMPARE_AND_SWAP -> {
                Basic type = transfer.element;
                long old = accumulator.compareAndSwap(
                        target.rank(), target.control(), type, address, transfer.expected, transfer.replacement);
                Copy.store(result.base(), result.start(), type.span(), old);
            }
        }
    }

    /**
     * Kernels see native memory only. So a managed origin is staged, as are fetched and scaled elements; and no buffer
     * of the program's can fail while the target's lock is held.
     */
    private void accumulate(Transfer transfer, Target target, Cursor elements) {
        Combiner combiner = transfer.combiner.at(accumulator, target.rank(), target.control());
        Basic type = transfer.element;
        if (transfer.incoming == 0 && !transfer.scaled && transfer.origin.isRaw()) {
            Cursor operands = transfer.origin.elements(transfer.localCursor);
            combiner.combine(type, transfer.op, operands, elements, transfer.outgoing, 0);
            return;
        }
        long staged = transfer.stages();
        long fetched = transfer.incoming == 0 ? 0 : staged + Transfer.STAGE_BYTES;
        long end = Math.max(transfer.outgoing, transfer.incoming);
        for (long position = 0; position < end; ) {
            // Where the origin is shorter than the target, the rest is only read.
            boolean updates = position < transfer.outgoing;
            int bytes = (int) Math.min(Transfer.STAGE_BYTES, (updates ? transfer.outgoing : end) - position);
            if (updates) {
                transfer.pack(position, staged, bytes);
            }
            Cursor operands = transfer.localCursor.overRun(staged, bytes);
            combiner.combine(type, updates ? transfer.op : Op.NO_OP, operands, elements, bytes, fetched);
            if (fetched != 0) {
                transfer.stager.unpack(transfer.result, type, position, fetched, bytes);
            }
            position += bytes;
        }
    }
}
