package io.oriel.tests.window;

import io.oriel.Flavor;
import io.oriel.Window;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/** The ways in which a window gets its memory. Each has its own data path within a node. */
public enum WindowKind {
    ALLOCATE(Flavor.ALLOCATE),
    SHARED(Flavor.SHARED),
    CREATE_OVER_ALLOC_MEM(Flavor.CREATE),
    CREATE_OVER_DIRECT_BUFFER(Flavor.CREATE),
    CREATE_OVER_ARENA(Flavor.CREATE),
    CREATE_OVER_FILE(Flavor.CREATE),
    DYNAMIC_WITH_ALLOC_MEM(Flavor.DYNAMIC),
    DYNAMIC_WITH_ARENA(Flavor.DYNAMIC);

    /** One kind for each flavour and data path, for tests that take long. */
    public static final Set<WindowKind> ROUTES = Collections.unmodifiableSet(
            EnumSet.of(ALLOCATE, SHARED, CREATE_OVER_ARENA, DYNAMIC_WITH_ALLOC_MEM, DYNAMIC_WITH_ARENA));

    /** The fastest kind and the slowest, for tests that move much data and would still take too long. */
    public static final Set<WindowKind> ENDS = Collections.unmodifiableSet(EnumSet.of(ALLOCATE, DYNAMIC_WITH_ARENA));

    static final Set<WindowKind> DYNAMIC =
            Collections.unmodifiableSet(EnumSet.of(DYNAMIC_WITH_ALLOC_MEM, DYNAMIC_WITH_ARENA));

    final Flavor flavor;

    WindowKind(Flavor flavor) {
        this.flavor = flavor;
    }

    /** Returns whether the other ranks of a node can map such memory. */
    boolean isInSharedHeap() {
        return this == ALLOCATE || this == SHARED || this == CREATE_OVER_ALLOC_MEM || this == DYNAMIC_WITH_ALLOC_MEM;
    }

    /** Returns the kind of this flavour whose memory is an arena's, if there is one, and else this kind. */
    WindowKind inAnArena() {
        return switch (flavor) {
            case CREATE -> CREATE_OVER_ARENA;
            case DYNAMIC -> DYNAMIC_WITH_ARENA;
            case ALLOCATE, SHARED -> this;
        };
    }

    /** Returns zeroed memory for the application to expose. */
    MemorySegment provide(long bytes, Arena arena) throws IOException {
        return switch (this) {
            case ALLOCATE, SHARED -> throw new IllegalStateException("Oriel provides the memory of " + this);
            case CREATE_OVER_ALLOC_MEM, DYNAMIC_WITH_ALLOC_MEM -> Window.allocMem(bytes, arena);
            case CREATE_OVER_DIRECT_BUFFER -> MemorySegment.ofBuffer(ByteBuffer.allocateDirect(Math.toIntExact(bytes)));
            case CREATE_OVER_ARENA, DYNAMIC_WITH_ARENA -> arena.allocate(bytes, 64);
            case CREATE_OVER_FILE -> {
                try (FileChannel file = FileChannel.open(
                        Files.createTempFile("oriel", ".window"),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE)) {
                    yield file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
                }
            }
        };
    }
}
