package io.oriel.rma;

import io.oriel.accumulate.LayoutAccumulator;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;

/** Carries out a transfer, at once, on memory that this process can address. */
final class SharedMemoryProtocol implements AccumulateProtocol {
    private final LocalAccumulator accumulator;

    SharedMemoryProtocol(LocalAccumulator accumulator) {
        this.accumulator = accumulator;
    }

    static void copy(RmaDescriptor transfer, Cursor remote) {
        Operand local = transfer.local();
        Cursor here = local.bytes(transfer.localCursor);
        if (transfer.kind == RmaOp.PUT) {
            Copy.layouts(local.base(), here, null, remote, transfer.outgoing);
        } else {
            Copy.layouts(null, remote, local.base(), here, transfer.incoming);
        }
    }

    @Override
    public void update(
            RmaDescriptor transfer,
            WindowPeer target,
            TargetRange span,
            long offset,
            Op op,
            long position,
            long bytes) {
        PredefinedType type = transfer.element;
        long address = span.address(offset);
        if (transfer.kind == RmaOp.COMPARE_AND_SWAP) {
            long old = accumulator.compareAndSwap(
                    target.rank(), target.control(), type, address, transfer.expected, transfer.replacement);
            Copy.store(transfer.result.base(), transfer.result.start(), type.span(), old);
            return;
        }
        LayoutAccumulator combiner = transfer.combiner.at(accumulator, target.rank(), target.control());
        Cursor elements = transfer.target(address, position);
        if (transfer.incoming == 0 && !transfer.scaled && transfer.origin.isRaw()) {
            combiner.combine(type, op, transfer.operands(position), elements, bytes, 0);
            return;
        }
        // Kernels see native memory only, and no buffer of the program's may fail while the target's lock is held.
        long staged = transfer.stage(0);
        long fetched = transfer.incoming == 0 ? 0 : transfer.stage(1);
        for (long at = position, end = position + bytes; at < end; at += RmaDescriptor.STAGE_BYTES) {
            int chunk = (int) Math.min(RmaDescriptor.STAGE_BYTES, end - at);
            transfer.stageOperands(op, at, chunk);
            combiner.combine(type, op, transfer.localCursor.overRun(staged, chunk), elements, chunk, fetched);
            transfer.deliver(at, fetched, chunk);
        }
    }
}
