package io.oriel.runtime.bootstrap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PmiLineChannelTest {
    @TempDir
    Path folder;

    @Test
    void splitsLinesAndFindsFieldsInAnyOrder() throws IOException {
        try (PmiLineChannel channel = reading("rc=0 cmd=get_result value=a=b\ncmd=maxes vallen_max=1024\n")) {
            PmiCommand first = channel.receive();
            assertTrue(first.is("get_result"));
            assertEquals("a=b", first.text("value"));
            PmiCommand second = channel.receive();
            assertEquals(1024, second.number("vallen_max"));
            assertNull(second.find("vallen"));
            assertThrows(ProtocolException.class, () -> second.number("cmd"));
            assertNull(channel.receive());
        }
    }

    @Test
    void refusesALineWithoutEnd() throws IOException {
        try (PmiLineChannel channel = reading("x".repeat(10_000))) {
            assertThrows(ProtocolException.class, channel::receive);
        }
    }

    private PmiLineChannel reading(String text) throws IOException {
        return new PmiLineChannel(Files.newByteChannel(Files.writeString(folder.resolve("lines"), text)));
    }
}
