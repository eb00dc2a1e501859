package io.oriel.datatype;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** A datatype beside its naive type map, which lists every element, and the calls that built it. */
public record TypeModel(
        Datatype type, String recipe, List<Element> elements, long lower, long upper, long alignment, boolean sticky) {
    public record Element(long offset, PredefinedType elementType) {}

    /** One copy of a type, at an offset. */
    record Placed(long offset, TypeModel model) {}

    /** A scalar inside a predefined type. Scalars that match each other have the same {@code type}. */
    public record Scalar(int offset, int width, String type) {}

    public static List<Scalar> scalars(PredefinedType elementType) {
        Scalar index = new Scalar(elementType.trueExtent() - 4, 4, "integer");
        int half = elementType.trueExtent() / 2;
        return switch (elementType) {
            case BYTE, BOOLEAN -> List.of(new Scalar(0, 1, elementType.name()));
            case FLOAT, DOUBLE -> List.of(new Scalar(0, elementType.trueExtent(), "floating"));
            case FLOAT_COMPLEX, DOUBLE_COMPLEX ->
                List.of(new Scalar(0, half, "floating"), new Scalar(half, half, "floating"));
            case SHORT_INT -> List.of(new Scalar(0, 2, "integer"), index);
            case INT_INT, LONG_INT -> List.of(new Scalar(0, index.offset, "integer"), index);
            case FLOAT_INT, DOUBLE_INT -> List.of(new Scalar(0, index.offset, "floating"), index);
            default -> List.of(new Scalar(0, elementType.trueExtent(), "integer"));
        };
    }

    public static TypeModel of(PredefinedType elementType) {
        int alignment =
                scalars(elementType).stream().mapToInt(Scalar::width).max().orElseThrow();
        long extent = elementType == PredefinedType.LONG_INT || elementType == PredefinedType.DOUBLE_INT
                ? 16
                : elementType.trueExtent();
        return new TypeModel(
                TypeMap.of(elementType),
                elementType.name(),
                List.of(new Element(0, elementType)),
                0,
                extent,
                alignment,
                false);
    }

    static TypeModel of(Datatype type, String recipe, List<Placed> copies, boolean struct) {
        List<Element> elements = new ArrayList<>();
        for (Placed copy : copies) {
            copy.model.elements.forEach(e -> elements.add(new Element(copy.offset + e.offset, e.elementType)));
        }
        boolean bounded = !elements.isEmpty() || (struct && copies.stream().anyMatch(copy -> copy.model.sticky));
        List<Placed> counted = bounded ? copies : List.of();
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
        return new TypeModel(type, recipe, elements, lower, upper, alignment, sticky);
    }

    TypeModel resizedAs(Datatype resized, String how, long lowerBound, long extent) {
        return new TypeModel(resized, how, elements, lowerBound, lowerBound + extent, alignment, true);
    }

    public TypeMap map() {
        return TypeMap.of(type);
    }

    public long extent() {
        return upper - lower;
    }

    public List<Element> elements(long count) {
        List<Element> all = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            for (Element element : elements) {
                all.add(new Element(i * extent() + element.offset, element.elementType));
            }
        }
        return all;
    }

    /** Returns the offset of each byte of the packed stream. */
    public long[] offsets(long count) {
        LongStream.Builder offsets = LongStream.builder();
        for (Element element : elements(count)) {
            for (Scalar scalar : scalars(element.elementType)) {
                for (int i = 0; i < scalar.width; i++) {
                    offsets.add(element.offset + scalar.offset + i);
                }
            }
        }
        return offsets.build().toArray();
    }

    public boolean overlaps(long count) {
        long[] offsets = offsets(count);
        Arrays.sort(offsets);
        for (int i = 1; i < offsets.length; i++) {
            if (offsets[i - 1] == offsets[i]) {
                return true;
            }
        }
        return false;
    }

    @Override
    public String toString() {
        return recipe;
    }
}
