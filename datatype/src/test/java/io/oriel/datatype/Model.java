package io.oriel.datatype;

import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** A datatype beside its naive type map, which lists every element, and the calls that built it. */
public record Model(
        Datatype type, String recipe, List<Element> elements, long lower, long upper, long alignment, boolean sticky) {
    public record Element(long offset, Basic basic) {}

    /** One copy of a type, at an offset. */
    record Placed(long offset, Model model) {}

    /** A scalar inside a predefined type; {@code type} is the same for those that match each other. */
    public record Scalar(int offset, int width, String type) {}

    public static List<Scalar> scalars(Basic basic) {
        Scalar index = new Scalar(basic.span() - 4, 4, "integer");
        int half = basic.span() / 2;
        return switch (basic) {
            case BYTE, BOOLEAN -> List.of(new Scalar(0, 1, basic.name()));
            case FLOAT, DOUBLE -> List.of(new Scalar(0, basic.span(), "floating"));
            case FLOAT_COMPLEX, DOUBLE_COMPLEX ->
                List.of(new Scalar(0, half, "floating"), new Scalar(half, half, "floating"));
            case SHORT_INT -> List.of(new Scalar(0, 2, "integer"), index);
            case INT_INT, LONG_INT -> List.of(new Scalar(0, index.offset, "integer"), index);
            case FLOAT_INT, DOUBLE_INT -> List.of(new Scalar(0, index.offset, "floating"), index);
            default -> List.of(new Scalar(0, basic.span(), "integer"));
        };
    }

    public static Model of(Basic basic) {
        int alignment = scalars(basic).stream().mapToInt(Scalar::width).max().orElseThrow();
        long extent = basic == Basic.LONG_INT || basic == Basic.DOUBLE_INT ? 16 : basic.span();
        return new Model(TypeMap.of(basic), basic.name(), List.of(new Element(0, basic)), 0, extent, alignment, false);
    }

    static Model of(Datatype type, String recipe, List<Placed> copies, boolean struct) {
        List<Element> elements = new ArrayList<>();
        for (Placed copy : copies) {
            copy.model.elements.forEach(e -> elements.add(new Element(copy.offset + e.offset, e.basic)));
        }
        List<Placed> counted = struct || !elements.isEmpty() ? copies : List.of();
        boolean sticky = counted.stream().anyMatch(copy -> copy.model.sticky);
        List<Placed> bounding =
                counted.stream().filter(copy -> copy.model.sticky == sticky).toList();
        long lower =
                bounding.stream().mapToLong(c -> c.offset + c.model.lower).min().orElse(0);
        long upper =
                bounding.stream().mapToLong(c -> c.offset + c.model.upper).max().orElse(0);
        long alignment =
                counted.stream().mapToLong(c -> c.model.alignment).max().orElse(1);
        while (struct && !sticky && (upper - lower) % alignment != 0) {
            upper++;
        }
        return new Model(type, recipe, elements, lower, upper, alignment, sticky);
    }

    Model resizedAs(Datatype resized, String how, long lowerBound, long extent) {
        return new Model(resized, how, elements, lowerBound, lowerBound + extent, alignment, true);
    }

    public TypeMap map() {
        return TypeMap.of(type);
    }

    public long extent() {
        return upper - lower;
    }

    public List<Element> elements(long count) {
        return LongStream.range(0, count)
                .boxed()
                .flatMap(i -> elements.stream().map(e -> new Element(i * extent() + e.offset, e.basic)))
                .toList();
    }

    /** Returns the offset of each byte of the stream. */
    public long[] offsets(long count) {
        return elements(count).stream()
                .flatMapToLong(e -> scalars(e.basic).stream()
                        .flatMapToLong(s -> LongStream.range(0, s.width).map(i -> e.offset + s.offset + i)))
                .toArray();
    }

    public boolean overlaps(long count) {
        long[] offsets = offsets(count);
        return LongStream.of(offsets).distinct().count() < offsets.length;
    }

    @Override
    public String toString() {
        return recipe;
    }
}
