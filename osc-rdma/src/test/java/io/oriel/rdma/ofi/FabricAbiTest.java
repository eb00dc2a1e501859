package io.oriel.rdma.ofi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Has the C compiler confirm every number in {@link FabricAbi}. {@code CPATH} may name other headers than the system's. */
@Timeout(60)
class FabricAbiTest {
    @Test
    void agreesWithTheHeaders(@TempDir Path folder) throws Exception {
        var probe = new StringBuilder("""
                #include <rdma/fi_atomic.h>
                #include <rdma/fi_cm.h>
                #define CHECK(claim) _Static_assert(claim, #claim);
                CHECK(offsetof(struct iovec, iov_base) == offsetof(struct fi_ioc, addr))
                CHECK(offsetof(struct iovec, iov_len) == offsetof(struct fi_ioc, count))
                """);
        probe.append("CHECK(FI_VERSION(1, 17) == %d)\n".formatted(FabricAbi.OLDEST_VERSION));
        probe.append("CHECK(FI_VERSION(1, 18) == %d)\n".formatted(FabricAbi.PREFERRED_VERSION));
        for (Field constant : FabricAbi.class.getDeclaredFields()) {
            if (constant.getName().startsWith("FI_")) {
                probe.append("CHECK((long) %s == %dL)\n".formatted(constant.getName(), constant.getLong(null)));
            }
        }
        for (Class<?> type : FabricAbi.class.getDeclaredClasses()) {
            String struct = "struct "
                    + type.getSimpleName().replaceAll("(?<=.)(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
            probe.append("CHECK(sizeof(%s) <= %d)\n".formatted(struct, FabricAbi.MAX_STRUCT_BYTES));
            for (Field member : type.getDeclaredFields()) {
                String name = member.getName().toLowerCase(Locale.ROOT);
                String value =
                        name.equals("bytes") ? "sizeof(" + struct + ")" : "offsetof(" + struct + ", " + name + ")";
                probe.append("CHECK(%s == %d)\n".formatted(value, member.getInt(null)));
            }
        }
        Path source = Files.writeString(folder.resolve("probe.c"), probe);
        Process gcc = new ProcessBuilder("gcc", "-fsyntax-only", source.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(gcc.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, gcc.waitFor(), output);
    }
}
