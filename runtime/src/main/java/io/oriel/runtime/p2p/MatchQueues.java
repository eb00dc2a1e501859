package io.oriel.runtime.p2p;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A first-in, first-out line for each context, process and tag in use. Adding, finding and removing take constant time. */
final class MatchQueues<T> {
    /** An item's place in a line. */
    static final class Place<T> {
        private final T item;
        private final Line<T> line;
        private @Nullable Place<T> previous;
        private @Nullable Place<T> next;

        private Place(T item, Line<T> line) {
            this.item = item;
            this.line = line;
        }
    }

    /** Its own key in the map. */
    private static final class Line<T> {
        private static final long SPREAD = 0x9e3779b97f4a7c15L;

        long context;
        int process;
        int tag;

        @Nullable
        Place<T> first;

        @Nullable
        Place<T> last;

        Line<T> named(long context, int process, int tag) {
            this.context = context;
            this.process = process;
            this.tag = tag;
            return this;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Line<?> line
                    && context == line.context
                    && process == line.process
                    && tag == line.tag;
        }

        @Override
        public int hashCode() {
            return Long.hashCode((context * SPREAD + process) * SPREAD) + tag;
        }
    }

    private final Map<Line<T>, Line<T>> lines = new HashMap<>();
    private final Line<T> wanted = new Line<>();

    @Nullable
    T first(long context, int process, int tag) {
        Line<T> line = lines.isEmpty() ? null : lines.get(wanted.named(context, process, tag));
        return line == null || line.first == null ? null : line.first.item;
    }

    Place<T> add(long context, int process, int tag, T item) {
        Line<T> line = lines.get(wanted.named(context, process, tag));
        if (line == null) {
            line = new Line<T>().named(context, process, tag);
            lines.put(line, line);
        }
        Place<T> place = new Place<>(item, line);
        place.previous = line.last;
        if (line.last == null) {
            line.first = place;
        } else {
            line.last.next = place;
        }
        line.last = place;
        return place;
    }

    void remove(Place<T> place) {
        Line<T> line = place.line;
        if (place.previous == null) {
            line.first = place.next;
        } else {
            place.previous.next = place.next;
        }
        if (place.next == null) {
            line.last = place.previous;
        } else {
            place.next.previous = place.previous;
        }
        if (line.first == null) {
            lines.remove(line);
        }
    }

    /** Returns the item of every place, in no order. */
    List<T> items() {
        List<T> items = new ArrayList<>();
        for (Line<T> line : lines.values()) {
            for (Place<T> place = line.first; place != null; place = place.next) {
                items.add(place.item);
            }
        }
        return items;
    }
}
