package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One rank's checked arguments for a new window.
 *
 * @param memory the application's own memory for {@link Flavor#CREATE}, and otherwise null
 * @param element the window's element type, which is BYTE if the window is untyped
 */
public record WindowSpec(
        long size, long unit, TypeMap element, @Nullable MemorySegment memory) {

    private static final TypeMap UNTYPED = TypeMap.of(PredefinedType.BYTE);

    public static WindowSpec ofBytes(long size, long unit) {
        if (size < 0) {
            throw new OrielException(ErrorClass.SIZE, "the size, " + size + ", is negative");
        }
        if (unit <= 0) {
            throw new OrielException(ErrorClass.DISP, "the displacement unit, " + unit + ", is not positive");
        }
        return new WindowSpec(size, unit, UNTYPED, null);
    }

    public static WindowSpec ofElements(long count, Datatype type) {
        TypeMap element = TypeMap.of(type);
        if (element.extent() <= 0) {
            throw new OrielException(ErrorClass.TYPE, "a window's element needs a positive extent, unlike " + element);
        }
        if (count < 0 || count > Long.MAX_VALUE / element.extent()) {
            throw new OrielException(
                    ErrorClass.SIZE, "the size of " + count + " elements of " + element + " is negative or overflows");
        }
        return new WindowSpec(count * element.extent(), element.extent(), element, null);
    }

    public WindowSpec withMemory(@Nullable MemorySegment own) {
        return new WindowSpec(own == null ? 0 : own.byteSize(), unit, element, own);
    }
}
