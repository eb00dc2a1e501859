package io.oriel.cluster;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.runtime.bootstrap.PmixAbi;
import java.io.IOException;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has the C compiler compare what Oriel assumes about PMIx with the installed headers. */
class PmixAbiTest {
    private static final Map<String, String> STRUCTS = Map.of(
            "PROC", "pmix_proc_t", "VALUE", "pmix_value_t", "BYTES", "pmix_byte_object_t", "INFO", "pmix_info_t");

    private static final String PROTOTYPES = """
            #include <pmix.h>
            #include <stddef.h>
            #include <stdio.h>
            int PMIx_Init(pmix_proc_t *, pmix_info_t *, size_t);
            int PMIx_Finalize(const pmix_info_t *, size_t);
            int PMIx_Abort(int, const char *, pmix_proc_t *, size_t);
            int PMIx_Put(uint8_t, const char *, pmix_value_t *);
            int PMIx_Commit(void);
            int PMIx_Fence(const pmix_proc_t *, size_t, const pmix_info_t *, size_t);
            int PMIx_Get(const pmix_proc_t *, const char *, const pmix_info_t *, size_t, pmix_value_t **);
            int PMIx_Register_event_handler(
                int *, size_t, pmix_info_t *, size_t, pmix_notification_fn_t, pmix_hdlr_reg_cbfunc_t, void *);
            const char *PMIx_Error_string(int);
            const char *PMIx_Get_version(void);
            """;

    /** Maps each C statement that prints a fact to the output that Oriel expects. */
    private final Map<String, String> facts = new LinkedHashMap<>();

    @Test
    void matchesTheHeaders(@TempDir Path folder) throws IOException, IllegalAccessException {
        for (Field field : PmixAbi.class.getFields()) {
            switch (field.get(null)) {
                case StructLayout layout -> expectStruct(STRUCTS.get(field.getName()), layout);
                case String text -> expect("%s", "PMIX_" + field.getName(), text);
                case Object number -> expectNumber("PMIX_" + field.getName(), number);
            }
        }
        String main = "int main(void) {\n" + String.join("\n", facts.keySet()) + "\n}\n";
        Files.writeString(folder.resolve("abi.c"), PROTOTYPES + main);
        List<String> printed = Command.of(
                        "sh", "-c", "gcc -I /usr/lib/$(gcc -print-multiarch)/pmix2/include abi.c && ./a.out")
                .in(folder)
                .run()
                .assertStatus(0)
                .out()
                .lines()
                .toList();
        assertEquals(List.copyOf(facts.values()), printed);
    }

    private void expectStruct(String type, StructLayout layout) {
        expectNumber("sizeof(" + type + ")", layout.byteSize());
        for (MemoryLayout member : layout.memberLayouts()) {
            member.name().ifPresent(name -> {
                expectNumber("offsetof(" + type + ", " + name + ")", layout.byteOffset(groupElement(name)));
                expectNumber("sizeof(((" + type + " *) 0)->" + name + ")", member.byteSize());
            });
        }
    }

    private void expectNumber(String expression, Object value) {
        expect("%d", "(int) (" + expression + ")", value);
    }

    private void expect(String format, String expression, Object value) {
        facts.put("printf(\"" + expression + " " + format + "\\n\", " + expression + ");", expression + " " + value);
    }
}
