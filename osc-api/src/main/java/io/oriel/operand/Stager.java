package io.oriel.operand;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;

/**
 * Moves a stretch of an operand to or from contiguous native memory. There, and in positions, an element of the given
 * basic type takes its whole span; with {@link PredefinedType#BYTE} that is the plain packed form. One thread at a time.
 */
public final class Stager {
    private final LayoutCursor operandSide = new LayoutCursor();
    private final LayoutCursor stagedSide = new LayoutCursor();

    public void pack(Operand from, PredefinedType element, long position, long to, long bytes) {
        if (from.type().isContiguous()) {
            Copy.bytes(from.base(), from.start() + position, null, to, bytes);
            return;
        }
        if (hasHole(element)) {
            from.elements(operandSide);
        } else {
            from.bytes(operandSide);
        }
        Copy.layouts(from.base(), operandSide.seek(position), null, stagedSide.overContiguous(to, bytes), bytes);
    }

    public void unpack(Operand to, PredefinedType element, long position, long from, long bytes) {
        if (to.type().isContiguous()) {
            Copy.bytes(null, from, to.base(), to.start() + position, bytes);
            return;
        }
        to.bytes(operandSide);
        if (hasHole(element)) {
            TypeMap staged = TypeMap.packed(element);
            long count = bytes / element.trueExtent();
            operandSide.seek(position / element.trueExtent() * staged.size());
            Copy.layouts(null, stagedSide.over(staged, count, from), to.base(), operandSide, count * staged.size());
        } else {
            Copy.layouts(null, stagedSide.overContiguous(from, bytes), to.base(), operandSide.seek(position), bytes);
        }
    }

    private static boolean hasHole(PredefinedType element) {
        return TypeMap.of(element).size() != element.trueExtent();
    }
}
